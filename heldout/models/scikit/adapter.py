"""A user's estimator as a `Model`. Each task adds how to ask it for scores."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np

from heldout.core.errors import HeldoutError, listing
from heldout.core.table import Table
from heldout.models.base import Model, Training
from heldout.models.preprocessing import STANDARD_STEPS, Recipe
from heldout.models.scikit import libraries
from heldout.models.scikit.building import build_estimator, describe_error
from heldout.models.scikit.frames import FrameMaker
from heldout.models.scikit.wrapper_folds import dependent_folds

# What to do about the commonest of the libraries' complaints, by a part of the message.
_FIXES = {
    "Got 'None'": "In YAML, None is written null.",
    "Got [": "To try several values, put the setting under `tune`.",
    "Negative values": "Scaling makes values negative; `preprocess: [impute, onehot]` leaves it out.",
    "class_weight": "An object's keys are the table's labels. By import path, the classes are numbered from 0 in the "
    "order that `prepare` prints, so the positive one of two is 1.",
    "only supported for dataframes": "`preprocess: []` gives a Pipeline the columns with their names.",
    "cat_features": "`preprocess: []` gives it the columns with their names.",
    "bad pandas dtypes": "Encode those columns in the Pipeline, or give them the dtype `category`.",
    "'groups' parameter": "Name the column of groups under the dataset's `group`.",
}
_SIGNS_OF_RAW_COLUMNS = ("contains NaN", "convert string", "Cannot cast", "DateTime64", "Timestamp")
_RAW_COLUMNS_FIX = (
    "It gets the columns as they are: put it in a Pipeline that imputes and codes them, "
    'or give it as {"model": estimator, "preprocess": ["impute", "scale", "onehot"]}.'
)
_NUMBERS_ONLY = ("sklearn", "imblearn", "heldout")  # packages whose estimators take strings only in a Pipeline
_LINEAR_MODULES = ("sklearn.linear_model", "sklearn.discriminant_analysis")


class ScikitModel(Model):
    kind: ClassVar[str]  # the `estimator_type` in scikit-learn's tags

    frame_maker: FrameMaker | None = None  # where the estimator gets the table's own columns
    category_sizes: dict[int, int] | None = None  # by column, where it gets preprocessed level codes as categories

    def __init__(self, model: Any, settings: dict[str, Any], seed: int):
        self.is_object = not isinstance(model, str)
        self.path = type(model).__name__ if self.is_object else model
        with self.reporting_errors():
            self.estimator = build_estimator(model, settings, self.kind)
            libraries.make_repeatable(self.estimator, seed)
            self.takes_weights = libraries.weight_argument(self.estimator) is not None
        last = libraries.step_at(self.estimator, -1)
        self.is_linear = type(last).__module__.startswith(_LINEAR_MODULES) or type(last).__name__.startswith("Linear")
        self.is_penalised = self.is_linear and _has_penalty(libraries.settings_of(last))

    def recipe(self, asked: tuple[str, ...] | None) -> Recipe | None:
        """An object gets the table's own columns unless it asks for steps, and an import path if it asks for none."""
        from sklearn.utils import get_tags

        parts = list(libraries.parts_of(self.estimator))
        is_foreign = any(libraries.library_of(part) not in _NUMBERS_ONLY for part in parts)
        if (self.is_object and not asked) or (asked == () and (is_foreign or any(map(libraries.is_pipeline, parts)))):
            return None
        with self.reporting_errors():
            tags = get_tags(self.estimator).input_tags
        levels = libraries.category_levels(self.estimator)
        steps = set(asked if asked is not None else ("impute", "scale") if levels else STANDARD_STEPS)
        # It also gets the steps that it cannot do without.
        steps |= (set() if tags.allow_nan else {"impute"}) | (set() if levels else {"onehot"})
        is_sparse = tags.sparse and {"impute", "onehot"} <= steps
        return Recipe(frozenset(steps), takes_sparse=is_sparse, reduces_text=not is_sparse, most_levels=levels)

    def fit_estimator(self, X: Any, y: np.ndarray, training: Training) -> None:
        import pandas as pd

        table = training.table
        features = {feature.name for feature in table.schema.features}
        with self.reporting_errors(name for name in table.schema.columns if name not in features):
            if training.preprocessor is None:
                self.frame_maker = FrameMaker(self.estimator, X)
            elif codes := np.flatnonzero(training.preprocessor.is_code).tolist():
                self.category_sizes = {j: int(X[:, j].max()) + 2 for j in codes}
                libraries.declare_categories(self.estimator, [f"x{j}" for j in codes])
            weights = {} if table.weights is None else {str(libraries.weight_argument(self.estimator)): table.weights}
            with dependent_folds(self.estimator, table, training.seed) as has_folds:
                # The index of a Series tells the folds of a nested wrapper which rows it has.
                self._fit(X, pd.Series(y) if has_folds else y, weights)

    def _fit(self, X: Any, y: Any, weights: dict[str, np.ndarray]) -> None:
        """An estimator that tries to read free text as numbers is fitted without that text, and `notes` says so.

        Only a fit can tell: a Pipeline may pass any column on to a later step, and a user's class may do anything.
        """
        try:
            self.estimator.fit(self._input(X), y, **weights)
        except ValueError as error:
            if not (self.frame_maker and "convert string" in str(error) and self.frame_maker.leave_out_text(X)):
                raise
            try:
                self.estimator.fit(self._input(X), y, **weights)
            except Exception:
                raise error from None  # it needs some of the text, or text was not the cause

    def notes(self, table: Table) -> list[str]:
        if not (self.frame_maker and self.frame_maker.left_out):
            return []
        return [
            f"{self.path} takes no free text, so it was fitted without {listing(map(str, self.frame_maker.left_out))}. "
            "A TfidfVectorizer in a ColumnTransformer would let it use the text."
        ]

    def ask(self, method: str, X: Any) -> np.ndarray:
        with self.reporting_errors():
            options = libraries.prediction_options(self.estimator)
            return np.asarray(getattr(self.estimator, method)(self._input(X), **options))

    def _input(self, X: Any) -> Any:
        import pandas as pd

        if self.frame_maker:
            frame = self.frame_maker.frame(X)
            return _only_column(frame, self.path) if libraries.takes_documents(self.estimator) else frame
        if not self.category_sizes:
            # Other models share this matrix, and an estimator may write into what it is given.
            return X.copy(order="K") if isinstance(X, np.ndarray) else X.copy()
        frame = pd.DataFrame(X, copy=True).add_prefix("x")
        for j, size in self.category_sizes.items():
            codes = X[:, j].astype(np.intp) + 1  # a gap or an unseen level, which was -1, becomes a level of its own
            frame[f"x{j}"] = pd.Categorical.from_codes(np.where(codes < size, codes, 0), range(size))
        return frame

    @contextmanager
    def reporting_errors(self, other_columns: Iterable[str] = ()) -> Iterator[None]:
        """Turn whatever the estimator raises into a short error. `other_columns` are those that it does not get."""
        try:
            yield
        except (HeldoutError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            cause = describe_error(error)
            fix = next((fix for sign, fix in _FIXES.items() if sign in cause), "Check its settings.")
            if self.frame_maker and any(sign in cause for sign in _SIGNS_OF_RAW_COLUMNS):
                fix = _RAW_COLUMNS_FIX
            elif wanted := [repr(name) for name in other_columns if self.frame_maker and repr(name) in cause]:
                fix = f"Its features do not include {listing(wanted)}. `keep` brings back a column that was left out."
            raise HeldoutError(f"{self.path} failed: {cause}. {fix}") from None


def _only_column(frame: Any, name: str) -> Any:
    """A text vectoriser takes one column as a Series. Given a DataFrame, it would read the columns' names."""
    if frame.shape[1] > 1:
        raise HeldoutError(
            f"{name} starts with a text vectoriser, which reads one column, but there are {frame.shape[1]} features. "
            "Name the column under `only`, or put the vectoriser in a ColumnTransformer."
        )
    return frame.iloc[:, 0]


def _has_penalty(settings: dict[str, Any]) -> bool:
    """Whether a linear model's settings shrink its coefficients."""
    switched_off = {"penalty": None, "C": np.inf, "alpha": 0}
    if any(key in settings and np.all(settings[key] == off) for key, off in switched_off.items()):
        return False
    return any(key in settings for key in ("C", "Cs", "alpha", "alphas"))
