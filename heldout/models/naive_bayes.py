"""Naive Bayes that takes gaps and categories as they are, and gives the same answer in any units."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta

from heldout.base.stored import stored_as
from heldout.models.arrays import row_blocks, take_rows
from heldout.models.base import NO_CONTEXT, Context, Learned, Model
from heldout.models.densities import Frequencies, Normal
from heldout.models.kernel import Kernel, tabulate

_LOWEST = -1e300


@stored_as("naive_bayes")
class NaiveBayesModel(Model):
    """A class's score is its log prior plus the sum of the observed features' log densities.

    `keep_missing_log_sd` gives the R study's formula, in which a missing value loses its squared term but
    keeps its log sd.
    """

    name = "naive_bayes"
    settings: ClassVar = {
        "density": Annotated[Literal["normal", "kernel"], Meta(description="normal or kernel")],
        "prior": Annotated[Literal["uniform", "empirical"], Meta(description="uniform or empirical")],
        "keep_missing_log_sd": Annotated[bool, Meta(description="true or false")],
    }
    is_quick = True
    takes_missing = True
    takes_categories = True
    gives_probabilities = True

    def __init__(self, density: str = "normal", prior: str = "empirical", keep_missing_log_sd: bool = False):
        self.density = density
        self.prior = prior
        self.keep_missing_log_sd = keep_missing_log_sd

    def fit(
        self, X: np.ndarray, y: np.ndarray, n_classes: int, categorical: np.ndarray, context: Context = NO_CONTEXT
    ) -> None:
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

        self.tables: list[tuple[int, Kernel | Frequencies]] = []
        if len(self.normal_features) == usable.sum():
            return
        rows_by_class = [(y == label).nonzero()[0] for label in self.modelled]
        if self.density == "kernel":
            by_class = []
            for rows, counts, sds in zip(rows_by_class, normal.count.astype(int), normal.sd, strict=True):
                ordered = np.ascontiguousarray(take_rows(X, rows).T)
                ordered.sort()
                by_class.append(tabulate([ordered[j, : counts[j]] for j in numeric], sds[numeric].tolist()))
            self.tables += zip(numeric.tolist(), map(Kernel, zip(*by_class, strict=True)), strict=True)
        for j in (usable & categorical).nonzero()[0].tolist():
            self.tables.append((j, Frequencies.fit([X[rows, j] for rows in rows_by_class])))

    def scores(self, X: np.ndarray) -> np.ndarray:
        totals = np.repeat(self.log_prior[:, None], len(X), axis=1)
        with np.errstate(over="ignore", invalid="ignore"):
            if len(self.normal_features):
                values = X if len(self.normal_features) == X.shape[1] else X[:, self.normal_features]
                self.normal.add_log_density(values, totals, self.keep_missing_log_sd)
            for block in row_blocks(len(X), 4):
                for j, table in self.tables:
                    table.add_log_density(X[block, j], totals[:, block])
        np.fmax(totals, _LOWEST, out=totals)  # a value so far out that its square overflows
        if len(self.modelled) == self.n_classes:
            return totals.T
        scores = np.full((self.n_classes, len(X)), -np.inf)
        scores[self.modelled] = totals
        return scores.T

    def learned(self, features: list[str], classes: list[str]) -> Learned:
        names = [classes[label] for label in self.modelled]
        normal = [features[j] for j in self.normal_features]
        kernels = [(features[j], table) for j, table in self.tables if isinstance(table, Kernel)]
        learned: Learned = {}
        for c, name in enumerate(names):
            learned[f"prior of {name}"] = {"": np.exp(self.log_prior[c])}
            learned[f"mean in {name}"] = dict(zip(normal, self.normal.mean[c], strict=True))
            learned[f"sd in {name}"] = dict(zip(normal, self.normal.sd[c], strict=True))
            learned[f"bandwidth in {name}"] = {key: kernel.tables[c].bandwidth for key, kernel in kernels}
        return learned
