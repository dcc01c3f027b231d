"""Turn a table's columns into the matrix that a model takes, with statistics learned from training rows alone.

A model lists the steps that it needs in a `Recipe`. The `Preprocessor` carries them out, as a ColumnTransformer would,
with the transformers in `numbers`, `categories` and `text`.
"""

from heldout.models.preprocessing.preprocessor import Preprocessor
from heldout.models.preprocessing.recipe import STANDARD_STEPS, Recipe

__all__ = ["STANDARD_STEPS", "Preprocessor", "Recipe"]
