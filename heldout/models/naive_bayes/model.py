"""Naive Bayes that takes gaps and categories as they are, and gives the same answer in any units."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta

from heldout.core.inputs import take_rows
from heldout.core.privacy import FEWEST_ROWS
from heldout.core.stored import stored_as
from heldout.models.arrays import row_blocks
from heldout.models.base import HIDDEN, Learned, Model, Training
from heldout.models.naive_bayes.densities import Frequencies, Normal
from heldout.models.naive_bayes.kernel import Kernel, tabulate
from heldout.models.preprocessing import Recipe

_LOWEST_SCORE = -1e300


@stored_as("naive_bayes")
class NaiveBayesModel(Model):
    """A class's score is its log prior plus the sum of the observed features' log densities.

    `keep_missing_log_sd` gives the R study's formula, in which a missing value loses its squared term but
    keeps its log sd.
    """

    name = "naive_bayes"
    title = "naive Bayes"
    settings: ClassVar = {
        "density": Annotated[Literal["normal", "kernel"], Meta(description="normal or kernel")],
        "prior": Annotated[Literal["uniform", "empirical"], Meta(description="uniform or empirical")],
        "keep_missing_log_sd": Annotated[bool, Meta(description="true or false")],
    }
    takes_weights = False

    def __init__(self, density: str = "normal", prior: str = "empirical", keep_missing_log_sd: bool = False):
        self.density = density
        self.prior = prior
        self.keep_missing_log_sd = keep_missing_log_sd

    def recipe(self, asked: tuple[str, ...] | None) -> Recipe:
        return Recipe(frozenset(asked or ()))

    def fit(self, X: np.ndarray, training: Training) -> None:
        assert training.preprocessor
        table = training.table
        self.fit_arrays(X, table.target, len(table.schema.classes), training.preprocessor.is_code)

    def fit_arrays(self, X: np.ndarray, y: np.ndarray, n_classes: int, categorical: np.ndarray) -> None:
        """X has NaN for a missing value, and `categorical` flags its columns of level codes. y counts from 0."""
        sizes = np.bincount(y, minlength=n_classes)
        # A class of one row has no spread. To model it would cost every other class all of its features.
        self.n_classes = n_classes
        self.modelled = (sizes >= (2 if (sizes >= 2).sum() >= 2 else 1)).nonzero()[0]
        weights = sizes[self.modelled] if self.prior == "empirical" else np.ones(len(self.modelled))
        self.log_prior = np.log(weights / weights.sum())

        normal = Normal.fit(X, y, self.modelled)
        usable = normal.varies & (normal.count >= 2).all(axis=0)
        numeric = (usable & ~categorical).nonzero()[0]
        self.normal_features = numeric if self.density == "normal" else numeric[:0]
        self.normal = normal.select(self.normal_features)

        self.observed = normal.count
        self.tables: list[tuple[int, Kernel | Frequencies]] = []
        if len(self.normal_features) == usable.sum():
            return
        rows_by_class = [(y == label).nonzero()[0] for label in self.modelled]
        if self.density == "kernel":
            self._fit_kernels(X, rows_by_class, numeric, normal)
        for j in (usable & categorical).nonzero()[0].tolist():
            self.tables.append((j, Frequencies.fit([X[rows, j] for rows in rows_by_class])))

    def _fit_kernels(self, X: np.ndarray, rows_by_class: list[np.ndarray], numeric: np.ndarray, normal: Normal) -> None:
        values = X if len(numeric) == X.shape[1] else X.T[numeric].T
        ordered = [np.ascontiguousarray(take_rows(values, rows).T) for rows in rows_by_class]
        for columns in ordered:
            columns.sort()  # NaN goes last
        counts, sds = normal.count[:, numeric].astype(int), normal.sd[:, numeric]
        for i, j in enumerate(numeric.tolist()):
            tables = [tabulate(ordered[c][i, : counts[c, i]], sds.item(c, i)) for c in range(len(ordered))]
            self.tables.append((j, Kernel(tables)))

    def scores(self, X: np.ndarray) -> np.ndarray:
        totals = np.repeat(self.log_prior[:, None], len(X), axis=1)
        with np.errstate(over="ignore", invalid="ignore"):
            if len(self.normal_features):
                values = X if len(self.normal_features) == X.shape[1] else X[:, self.normal_features]
                self.normal.add_log_density(values, totals, self.keep_missing_log_sd)
            for block in row_blocks(len(X), 4):
                for j, table in self.tables:
                    table.add_log_density(X[block, j], totals[:, block])
        np.fmax(totals, _LOWEST_SCORE, out=totals)  # a value so far out that its square overflows
        if len(self.modelled) == self.n_classes:
            return totals.T
        scores = np.full((self.n_classes, len(X)), -np.inf)
        scores[self.modelled] = totals
        return scores.T

    def learned(self, features: list[str] | None, classes: list[str]) -> Learned:
        if features is None:
            return {}
        kernels = {j: density for j, density in self.tables if isinstance(density, Kernel)}
        normal, learned = self.normal_features.tolist(), {}
        for c, label in enumerate(self.modelled):
            is_shown = (self.observed[c] >= FEWEST_ROWS).tolist()
            figures = {
                "mean": zip(normal, self.normal.mean[c].tolist(), strict=True),
                "sd": zip(normal, self.normal.sd[c].tolist(), strict=True),
                "bandwidth": ((j, kernel.tables[c].bandwidth) for j, kernel in kernels.items()),
            }
            if HIDDEN not in classes:  # or else subtraction would give the hidden class's share
                learned[f"prior of {classes[label]}"] = {"": np.exp(self.log_prior[c])}
            for quantity, pairs in figures.items():
                learned[f"{quantity} in {classes[label]}"] = {features[j]: value for j, value in pairs if is_shown[j]}
        return learned
