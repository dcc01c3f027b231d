  metric: rmse  # decides the verdict; or mae or r2
  rope: 0.01  # a difference smaller than this share of the baseline's error does not matter in practice
