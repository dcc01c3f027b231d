"""What a model needs done to its features."""

from dataclasses import dataclass

STANDARD_STEPS = ("impute", "scale", "onehot")


@dataclass(frozen=True)
class Recipe:
    steps: frozenset[str]  # some of impute, scale, splines and onehot, as under `preprocess`
    # For the models that train on folds. Numbers have their tails drawn in and their gaps flagged, a category with
    # many levels is target encoded, and the matrix has single precision.
    robust: bool = False
    takes_sparse: bool = False
    reduces_text: bool = True  # to a few dense components, rather than a sparse column per term
    most_levels: int | None = None  # of one category, for a model that can take only so many


def linear_recipe(asked: tuple[str, ...] | None) -> Recipe:
    """For the built-in linear models: the steps asked for, and those that they cannot do without."""
    steps = frozenset({"impute", "onehot", *(STANDARD_STEPS if asked is None else asked)})
    return Recipe(steps, takes_sparse=True, reduces_text=False)
