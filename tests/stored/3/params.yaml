dataset: table
datasets:
  table:
    source: data/input/table.csv
    label: label
    zero_is_missing: []
split:
  trials: 3
  test_fraction: 0.2
  stratify: true
  seed: 0
classifiers:
  bayes:
    model: naive_bayes
  logistic:
    model: logistic
score:
  threshold: auto
  metric: accuracy
  rope: 0.01
