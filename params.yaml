# Edit a value, run `dvc repro`, and compare with `dvc metrics diff` or `heldout diff`.

dataset: nhanes  # which entry of datasets to study

datasets:
  nhanes:
    source: builtin:nhanes  # builtin:NAME, a file under data/input/, or an http(s) URL
    label: diabetes  # a column's name, or its position counted from 1
    zero_is_missing: [pulse, glucose, diastolic, waist, hdl, bmi, cholesterol]  # where 0 means not measured
  pima:  # the R study's own table: opt-in, and needs `pip install faraway`
    source: builtin:pima
    label: diabetes
    zero_is_missing: [3, 4, 6, 8]  # as the R study marks them

split:
  trials: 20  # random splits; every classifier gets the same ones
  test_fraction: 0.2  # the share of rows that a trial holds out
  stratify: true  # keep each class's share the same on both sides
  seed: 0  # decides the splits, inner folds and each model's random_state

classifiers:  # names hold only letters, digits, _ and -
  # The R study's four.
  gaussian_nb:
    model: naive_bayes  # a built-in model, or a scikit-learn classifier's import path
    input: raw  # raw keeps the zeros; marked has them as missing
    density: normal  # normal or kernel
    prior: uniform  # uniform, or empirical for the training rows' class shares
  gaussian_nb_na:
    model: naive_bayes
    input: marked
    density: normal
    prior: uniform
  tuned_nb:
    model: naive_bayes
    input: raw
    prior: empirical
    tune:  # candidates, judged on inner folds of the training rows
      density: [normal, kernel]
    folds: 10  # the number of inner folds
  linear_svm:
    model: linear_svm
    input: raw
    C: auto  # the cost of a margin error; auto is SVMlight's default
  # Two better defaults.
  kernel_nb:
    model: naive_bayes
    input: marked
    density: kernel
    prior: empirical
  spline_logistic:
    model: sklearn.linear_model.LogisticRegression
    input: marked
    preprocess: [impute, splines, onehot]  # any of impute, scale, splines and onehot
    C: 3  # keys that heldout does not know go to the model
    solver: newton-cholesky  # unlike the default, it gives the same digits on any processor

score:
  threshold: auto  # each model's own decision; or predict the positive class above this probability
  metric: accuracy  # as in the R study; or roc_auc, balanced_accuracy, average_precision, brier or log_loss
  rope: 0.01  # a difference within this counts as none in practice
