"""From a study's entry to a fitted model. Start with `fitter`.

fitter          tunes, preprocesses and fits one entry, and returns a `fitted.FittedModel`
catalog         finds and checks the model that an entry names
base            `Model`, the interface of every model
learning        what a task (classification or regression) must supply, its `objective` among them
preprocessing/  turns the table's columns into a matrix
folds           cross-validation within the training rows
learners/       the built-in boosting, forest, neural net and kernel ridge, made of scikit-learn's estimators
stack           a weighted mean of other models
scikit/         runs any estimator of the user's
naive_bayes/    with svm/, the R study's models, which no library reproduces
equation        a linear model's coefficients; `learned` has other parameters, and `disclosure` hides the private ones

Logistic and linear regression each serve one task, so they are under heldout/tasks/.
"""
