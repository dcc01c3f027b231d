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
  normal:
    model: naive_bayes
  kernel:
    model: naive_bayes
    density: kernel
  svm:
    model: linear_svm
    preprocess:
    - splines
    C: 1
score:
  threshold: 0.5
  metric: accuracy
  rope: 0.01
