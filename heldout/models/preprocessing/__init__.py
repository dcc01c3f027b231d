"""Turn a table's columns into the matrix that a model takes, with figures learned from training rows alone."""

from heldout.models.preprocessing.preprocessor import Preprocessor
from heldout.models.preprocessing.recipe import STANDARD_STEPS, Recipe

__all__ = ["STANDARD_STEPS", "Preprocessor", "Recipe"]
