"""The R study's naive Bayes, with normal or kernel densities. It needs numpy alone."""

from heldout.models.naive_bayes.model import NaiveBayesModel

__all__ = ["NaiveBayesModel"]
