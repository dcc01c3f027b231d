import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC


class HandNB(ClassifierMixin, BaseEstimator):
    """The post's rule: Gaussian likelihoods, no prior, NaNs skipped."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.mean_ = np.array([np.nanmean(X[y == c], axis=0) for c in self.classes_])
        self.sd_ = np.array([np.nanstd(X[y == c], axis=0, ddof=1) for c in self.classes_])
        return self

    def predict(self, X):
        z = (X[:, None, :] - self.mean_) / self.sd_
        ll = -0.5 * np.nansum(z**2, axis=2) - np.log(self.sd_).sum(axis=1)
        return self.classes_[ll.argmax(axis=1)]


class KernelNB(ClassifierMixin, BaseEstimator):
    """One 1-D KDE per class and feature, with R's bw.nrd0 bandwidth."""

    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        self.log_prior_ = np.log(counts / counts.sum())
        self.kdes_ = [[self._kde(col) for col in X[y == c].T] for c in self.classes_]
        return self

    @staticmethod
    def _kde(x):
        sd = x.std(ddof=1)
        spread = min(sd, np.subtract(*np.percentile(x, [75, 25])) / 1.34) or sd or 1.0
        return KernelDensity(bandwidth=0.9 * spread * len(x) ** -0.2).fit(x[:, None])

    def predict(self, X):
        ll = [sum(k.score_samples(X[:, [j]]) for j, k in enumerate(ks)) for ks in self.kdes_]
        return self.classes_[(np.array(ll).T + self.log_prior_).argmax(axis=1)]


def build(cfg, X):
    if cfg["kind"] == "gaussian_nb":
        return HandNB()
    if cfg["kind"] == "cv_nb":
        grid = {"nb": [GaussianNB(), KernelNB()]}
        return GridSearchCV(Pipeline([("nb", GaussianNB())]), grid, cv=cfg["folds"])
    if cfg["kind"] == "svm":
        return SVC(kernel="linear", C=1 / np.linalg.norm(X, axis=1).mean() ** 2)
    raise ValueError(cfg["kind"])


name = sys.argv[1]
params = yaml.safe_load(Path("params.yaml").read_text())
cfg = params["classifiers"][name]
df = pd.read_csv(f"data/{cfg['data']}.csv")
y = df.pop(params["data"]["target"]).to_numpy()
X = df.to_numpy(float)
rows = []
for trial, flag in pd.read_csv("data/splits.csv").items():
    test = flag.to_numpy(bool)
    model = build(cfg, X[~test]).fit(X[~test], y[~test])
    rows.append(pd.DataFrame({"trial": trial, "actual": y[test], "predicted": model.predict(X[test])}))
Path("data/predictions").mkdir(exist_ok=True)
pd.concat(rows).to_csv(f"data/predictions/{name}.csv", index=False)
