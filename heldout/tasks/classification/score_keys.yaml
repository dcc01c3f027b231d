  metric: roc_auc  # decides the verdict; or accuracy, balanced_accuracy, average_precision, brier, log_loss, f1 or mcc
  threshold: auto  # each model's own decision; or predict the positive class above this probability
  rope: 0.01  # a difference smaller than this does not matter in practice
