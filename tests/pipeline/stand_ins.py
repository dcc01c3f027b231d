"""Classifiers that tests copy into a study, to make things happen in the middle of a stage."""

import os
import time
from pathlib import Path

from sklearn.naive_bayes import GaussianNB


class Slow(GaussianNB):
    """Leaves a file named after its process in $SIGNS, so that a test knows who is fitting."""

    def fit(self, X, y):
        Path(os.environ["SIGNS"], str(os.getpid())).touch()
        time.sleep(0.4)
        return super().fit(X, y)


class Failing(GaussianNB):
    def fit(self, X, y):
        raise RuntimeError("no luck")
