"""The R study's linear support vector machine. It needs numpy alone."""

from heldout.models.svm.model import LinearSVMModel

__all__ = ["LinearSVMModel"]
