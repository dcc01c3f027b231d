"""What someone would write without heldout: a forest and splines on 20 splits, with the same six metrics."""

import sys

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

X = pd.read_csv(sys.argv[1])
y = X.pop("label")
splits = StratifiedShuffleSplit(20, test_size=0.2, random_state=0)
metrics = ["accuracy", "balanced_accuracy", "roc_auc", "average_precision", "neg_brier_score", "neg_log_loss"]
splines = SplineTransformer(n_knots=3, degree=2, knots="quantile")
for model in RandomForestClassifier(100), make_pipeline(splines, LogisticRegression(C=3, solver="newton-cg")):
    print(cross_validate(model, X, y, cv=splits, scoring=metrics, n_jobs=-1)["test_roc_auc"].mean())
