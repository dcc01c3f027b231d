dataset: table
datasets:
  table:
    source: data/input/table.csv
    label: label
    zero_is_missing:
    - x1
split:
  trials: 3
  test_fraction: 0.2
  stratify: true
  seed: 0
classifiers:
  kernel:
    model: naive_bayes
    density: kernel
  svm:
    model: linear_svm
    preprocess:
    - splines
    C: 1
  logistic:
    model: logistic
  boosting:
    model: boosting
    trees: 3
    depth: 2
  forest:
    model: forest
    trees: 2
  neural_net:
    model: neural_net
    units: 4
    steps: 20
  kernel_ridge:
    model: kernel_ridge
    waves: 4
  stack:
    model: stack
    of:
    - logistic
    - boosting
score:
  metric: roc_auc
