"""The migration from format 1, which release 0.1.0 wrote."""

# An export named its classes by their modules. These are their lasting names.
EXPORTED_CLASSES = {
    "heldout.base.table.Feature": "feature",
    "heldout.base.table.Schema": "schema",
    "heldout.models.bridge.ScikitModel": "scikit_model",
    "heldout.models.densities.Frequencies": "level_frequencies",
    "heldout.models.densities.Normal": "normal_density",
    "heldout.models.kernel.Kernel": "kernel_density",
    "heldout.models.kernel.KernelTable": "kernel_table",
    "heldout.models.linear_svm.LinearSVMModel": "linear_svm",
    "heldout.models.naive_bayes.NaiveBayesModel": "naive_bayes",
    "heldout.models.preprocessing.Preprocessor": "preprocessor",
    "heldout.predictor.Predictor": "predictor",
    "heldout.trials.fitting.Fitted": "fitted",
}
