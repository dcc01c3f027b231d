"""The made-up populations of the honesty benchmark, and the true scores in each.

Every classifier sees six columns of its own. Those of `first` and `second` carry the same signal, so the two are
equally good. Those of `weaker` carry less, and those of `useless` none.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from heldout.core.config import Split
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.inference.baseline import baseline_predictions
from heldout.inference.logistic import logistic_regression
from heldout.inference.metrics import ALL_METRICS
from heldout.splitting import FEW_GROUPS, draw_trials
from heldout.tasks.classification import CLASSIFICATION
from tests.helpers import job_of, table_of

WIDTH = 6
THRESHOLD = 0.2  # the risk at which net benefit and the calibration curve are checked
_FRESH_ROWS, _FRESH_SITES = 4000, 8
_LEVELS = ("a", "b", "c", "d")


@dataclass(frozen=True)
class Cell:
    """One kind of study."""

    rows: int
    shares: tuple[float, ...]  # of the classes after the first
    separation: float = 1.3  # between the classes' means, in standard deviations
    model: dict[str, Any] = field(default_factory=lambda: {"model": "naive_bayes"})
    weaker: float | None = None  # the share of the signal that `weaker` gets, if it takes part
    features: str = "normal"  # or skewed, or categorical
    groups: int = 0  # that differ in their means, their share of events and each classifier's signal
    design: str = ""  # uneven (sites), patients (one label a group), time (groups are seasons), external or subgroup

    @property
    def signals(self) -> dict[str, float]:
        """Each classifier's share of the signal."""
        return {"first": 1, "second": 1, "useless": 0} | ({"weaker": self.weaker} if self.weaker else {})

    def draw(self, rng: np.random.Generator, rows: int, groups: int, elsewhere: bool = False) -> Table:
        """Fresh rows. Those from `elsewhere`, the external table or the subgroup, have less signal and are shifted."""
        group = np.arange(rows) * groups // rows if groups else np.arange(rows)
        if self.design == "uneven" and groups == self.groups:
            group = (groups * (np.arange(rows) / rows) ** 0.6).astype(int)
        labels = self._labels(rng, group)
        signal = np.repeat(list(self.signals.values()), WIDTH) * self.separation / np.sqrt(WIDTH)
        values = rng.normal(size=(rows, len(signal)))
        if groups:
            values += rng.normal(0, 1 if self.design == "patients" else 0.4, (groups, len(signal)))[group]
            signal = signal * rng.normal(1, 0.3, (groups, len(self.signals))).repeat(WIDTH, axis=1)[group]
        directions = np.array([np.zeros(WIDTH), np.ones(WIDTH), np.resize([1, -1], WIDTH)])
        values += np.tile(directions, len(self.signals))[labels] * signal * (0.7 if elsewhere else 1) + 0.1 * elsewhere
        if self.features != "normal":
            values = np.exp(values) if self.features == "skewed" else np.digitize(values, [-0.5, 0.3, 1.1]) * 1.0
        table = table_of(values, labels, group if groups else None)
        if self.features == "categorical":
            features = tuple(replace(feature, levels=_LEVELS) for feature in table.schema.features)
            table = replace(table, schema=replace(table.schema, features=features))
        return replace(table, groups=None, times=np.arange(rows) * 1.0) if self.design == "time" else table

    def _labels(self, rng: np.random.Generator, group: np.ndarray) -> np.ndarray:
        lots = rng.random(len(group))
        if self.design == "patients":
            lots = lots[group]
        elif self.groups:
            lots = lots * np.exp(rng.normal(0, 0.2, group.max() + 1))[group]
        return (lots[:, None] < np.cumsum(self.shares[::-1])).sum(axis=1)

    def draw_study(self, rng: np.random.Generator) -> tuple[Table, np.ndarray]:
        """A study's table, and the flags of its rows in the subgroup, which is a quarter of them."""
        table, inside = self.draw(rng, self.rows, self.groups), np.zeros(self.rows, dtype=bool)
        if self.design == "subgroup":
            inside = rng.random(self.rows) < 0.25
            other = self.draw(rng, self.rows, 0, elsewhere=True)
            table.values[inside], table.target[inside] = other.values[inside], other.target[inside]
        return table, inside

    def frame(self, table: Table) -> pd.DataFrame:
        """The table as a user would have it."""
        values = np.array(_LEVELS)[table.values.astype(int)] if self.features == "categorical" else table.values
        return pd.DataFrame(values).add_prefix("x").assign(label=table.target)

    def classifiers(self) -> dict[str, dict[str, Any]]:
        """Each classifier's entry in params.yaml."""
        columns = range(WIDTH * len(self.signals))
        return {
            name: self.model | {"without": [f"x{j}" for j in columns if j // WIDTH != number]}
            for number, name in enumerate(self.signals)
        }

    def scores_on_fresh_rows(self, rng: np.random.Generator, table: Table, train: np.ndarray) -> dict[str, pd.Series]:
        """Each classifier's figures after training on these rows. Sites and seasons are scored one at a time."""
        sites = _FRESH_SITES if 0 < self.groups <= FEW_GROUPS else 1
        groups = sites if sites > 1 else _FRESH_ROWS * self.groups // self.rows
        fresh = self.draw(rng, _FRESH_ROWS, groups, elsewhere=self.design in ("external", "subgroup"))
        predictions = {"baseline": baseline_predictions(table.target[train], len(self.shares) + 1, _FRESH_ROWS)}
        schema = replace(table.schema, features=table.schema.features[:WIDTH])
        for number, name in enumerate(self.signals):
            own = slice(number * WIDTH, (number + 1) * WIDTH)
            job = job_of(self.model, Table(CLASSIFICATION, schema, table.values[train, own], table.target[train]))
            predictions[name] = job.fit_on_all_rows()[0].predictions(fresh.values[:, own])
        return {name: _figures(fresh.target, own, sites) for name, own in predictions.items()}

    def truths(self, rng: np.random.Generator, repeats: int) -> dict[str, pd.Series]:
        """The mean of those figures over fresh tables, each trained on as a trial would."""
        scores = []
        for _ in range(repeats):
            table = self.draw_study(rng)[0]
            splits = list(draw_trials(table, Split(trials=10 if self.design == "time" else 1)))
            sizes = np.array([len(partition.test) for partition in splits])
            train = splits[rng.choice(len(sizes), p=sizes / sizes.sum())].train
            scores.append(self.scores_on_fresh_rows(rng, table, train))
            if self.weaker:
                for name, halved in self.scores_on_fresh_rows(rng, table, train[::2]).items():
                    scores[-1][name]["learning_curve"] = halved["roc_auc"]
        truths = {name: pd.DataFrame([own[name] for own in scores]).mean() for name in scores[0]}
        return truths | dict.fromkeys(("first", "second"), (truths["first"] + truths["second"]) / 2)


def _figures(labels: np.ndarray, said: Predictions, sites: int) -> pd.Series:
    blocks = np.arange(len(labels)).reshape(sites, -1)
    by_site = [
        (labels[rows], replace(said, predicted=said.predicted[rows], scores=said.scores[rows])) for rows in blocks
    ]
    figures = pd.DataFrame({name: [metric.score(*site) for site in by_site] for name, metric in ALL_METRICS.items()})
    fits = []
    for log_odds, label in zip(
        said.scores.T.clip(-np.log(1e6), np.log(1e6)), range(said.n_classes == 2, 3), strict=False
    ):
        ones, events = np.ones(len(labels)), labels == label
        models = (ones[None], log_odds), (np.array([ones, log_odds]), 0.0)
        fits.append([fit[0][-1] if (fit := logistic_regression(*model, ones, events)) else np.nan for model in models])
    intercept, slope = np.mean(fits, axis=0)
    flagged = said.at_threshold(THRESHOLD).predicted
    net_benefit = np.mean(flagged * np.where(labels, 1, -THRESHOLD / (1 - THRESHOLD)))
    others = {"calibration_intercept": intercept, "calibration_slope": slope, "net_benefit": net_benefit}
    risks = said.probabilities[:, 0]
    if said.n_classes == 2 and (near := np.abs(risks - THRESHOLD) < 0.03).any():
        others["calibration_curve"] = THRESHOLD + np.mean(labels[near] - risks[near])
    return pd.concat([figures.mean(), pd.Series(others)])


_NEIGHBOURS = {"model": "sklearn.neighbors.KNeighborsClassifier", "algorithm": "kd_tree", "preprocess": []}
_TREE = {"model": "sklearn.tree.DecisionTreeClassifier", "preprocess": []}
_FOREST = {
    "model": "sklearn.ensemble.RandomForestClassifier",
    "n_estimators": 5,
    "min_samples_leaf": 3,
    "preprocess": [],
}

CELLS = {
    "768 rows, 35% events": Cell(768, (0.35,), weaker=0.7),
    "300 rows, 10% events": Cell(300, (0.1,)),
    "1,000 rows, 8% events": Cell(1000, (0.08,), weaker=0.55),
    "1,000 rows, 3% events": Cell(1000, (0.03,)),
    "Weak signal": Cell(500, (0.2,), separation=0.3),
    "Near-perfect signal": Cell(300, (0.5,), separation=5),
    "60 rows": Cell(60, (0.4,)),
    "Skewed features": Cell(400, (0.3,), features="skewed"),
    "Categorical features": Cell(400, (0.3,), features="categorical"),
    "Three classes": Cell(400, (0.3, 0.1)),
    "Five nearest neighbours": Cell(200, (0.5,), model=_NEIGHBOURS),
    "A single tree": Cell(200, (0.35,), model=_TREE),
    "A forest": Cell(200, (0.35,), model=_FOREST),
    "2 sites": Cell(400, (0.35,), groups=2),
    "3 sites": Cell(450, (0.35,), groups=3),
    "4 sites": Cell(400, (0.35,), groups=4),
    "5 sites of uneven size": Cell(600, (0.35,), groups=5, design="uneven"),
    "10 sites": Cell(500, (0.35,), groups=10),
    "50 groups": Cell(500, (0.35,), groups=50),
    "50 patients, one label each": Cell(300, (0.4,), separation=2, groups=50, design="patients"),
    "Time, 10 seasons": Cell(1000, (0.35,), groups=10, design="time"),
    "External, 10% events": Cell(400, (0.1,), design="external"),
    "A subgroup of 150 rows": Cell(600, (0.25,), design="subgroup"),
}
