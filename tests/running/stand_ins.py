"""Classifiers that leave a file in the folder $SIGNS for each fit, so that a test can tell where and how often."""

import os
import time
import uuid
from pathlib import Path

from sklearn.naive_bayes import GaussianNB


class Counted(GaussianNB):
    def fit(self, X, y):
        (Path(os.environ["SIGNS"]) / f"{os.getpid()}.{uuid.uuid4().hex}").touch()
        time.sleep(float(os.environ.get("PAUSE", "0")))
        return super().fit(X, y)


def fits(folder):
    """The id of the process of each fit."""
    return [int(sign.stem) for sign in folder.iterdir()]
