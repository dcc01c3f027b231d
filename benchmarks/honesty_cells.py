"""The populations of the honesty benchmark. A cell draws a study's table, and has its models predict the test rows.

In a made-up population every model sees six columns of its own. Those of the five EQUALS carry the same signal, so the
five are equally good. Those of `weaker` carry less, and those of `useless` none.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

import heldout
from heldout.core.config import Split
from heldout.core.partition import Partition
from heldout.core.predictions import Predictions
from heldout.core.schema import Schema
from heldout.core.table import Table
from heldout.running.runs import ModelRun, TrainingRecord
from heldout.splitting import draw_trials
from heldout.tasks.classification import CLASSIFICATION
from heldout.tasks.regression import REGRESSION

EQUALS = ("a", "b", "c", "d", "e")
WIDTH = 6
_FRESH_ROWS = 20_000

# From the training features, labels and weights and the test features, to predictions.
Learner = Callable[[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray], Predictions]


@dataclass(frozen=True)
class SimulatedStudy:
    table: Table
    splits: list[Partition]
    runs: dict[str, ModelRun]
    scored: np.ndarray | None = None  # flags of a subgroup's rows, if only those are scored
    fresh: "SimulatedStudy | None" = None  # the same fitted models on many more rows, if the promise is about those


# The first two learners are written out because the benchmark fits them a million times.


def naive_bayes(X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, test: np.ndarray) -> Predictions:
    weights = np.ones(len(y)) if weights is None else weights
    log_joint = []
    for label in range(y.max() + 1):
        of_class, shares = X[y == label], weights[y == label] / weights[y == label].sum()
        mean = shares @ of_class
        variance = shares @ (of_class - mean) ** 2 + 1e-3
        log_prior = np.log(weights[y == label].sum())
        log_joint.append(log_prior - (((test - mean) ** 2 / variance).sum(axis=1) + np.log(variance).sum()) / 2)
    return _classified(np.exp(log_joint - np.logaddexp.reduce(log_joint)).T)


def least_squares(X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, test: np.ndarray) -> Predictions:
    terms = np.column_stack([np.ones(len(X)), X])
    weighted = terms.T * (1 if weights is None else weights)
    intercept, *slopes = np.linalg.solve(weighted @ terms, weighted @ y)
    return Predictions(intercept + test @ slopes, np.empty((len(test), 0)), False, has_scores=False)


def learner(estimator: Any) -> Learner:
    return lambda X, y, weights, test: _classified(clone(estimator).fit(X, y).predict_proba(test))


def _classified(probabilities: np.ndarray) -> Predictions:
    log_odds = logit(probabilities.clip(1e-15, 1 - 1e-15)).astype(np.float32)
    return Predictions(probabilities.argmax(axis=1), log_odds[:, 1:] if log_odds.shape[1] == 2 else log_odds, True)


def _table(values: np.ndarray, target: np.ndarray, **fields: Any) -> Table:
    is_number = target.dtype == float
    classes = () if is_number else tuple(map(str, range(target.max() + 1)))
    schema = Schema((), 0, (), (), classes, (), None)
    return Table(REGRESSION if is_number else CLASSIFICATION, schema, values, target, **fields)


def _cross_validated(table: Table, models: dict[str, tuple[Learner, slice]], seed: int) -> SimulatedStudy:
    """With the default number of trials. Each model has a learner and the columns that it sees."""
    splits = list(draw_trials(table, Split(seed=seed)))
    runs = {name: ModelRun([], TrainingRecord()) for name in models}
    for partition in splits:
        train, test = table.take(partition.train), table.values[partition.test]
        for name, (learn, columns) in models.items():
            runs[name].trials.append(learn(train.values[:, columns], train.target, train.weights, test[:, columns]))
    return SimulatedStudy(table, splits, runs)


def _through_compare(frame: pd.DataFrame, seed: int, split: dict | None = None, **keys: Any) -> SimulatedStudy:
    study = heldout.compare(frame, "label", split={"seed": seed} | (split or {}), independent=True, **keys)._study
    return SimulatedStudy(study.table, study.splits, study.runs)


@dataclass(frozen=True)
class MadeUp:
    """A made-up population, and a kind of study of it."""

    rows: int
    shares: tuple[float, ...] = ()  # of the classes after the first; none for a numeric label
    separation: float = 1.3  # between the classes' means, in standard deviations
    learn: Learner | None = None  # naive Bayes or least squares by default
    weaker: float = 0.7  # the share of the signal that `weaker` gets
    shape: str = ""  # skewed or categorical (features); lognormal or outliers (a numeric label)
    groups: int = 0  # that differ in their means, their labels and each model's signal
    # uneven (sites), patients (one label a group), time (groups are seasons), external, subgroup, supplied, folds,
    # weights or importance
    design: str = ""
    score: dict[str, Any] = field(default_factory=dict)

    signals = property(lambda self: dict.fromkeys(EQUALS, 1.0) | {"weaker": self.weaker, "useless": 0.0})
    contests = (EQUALS[:2], EQUALS[2:4], EQUALS, (*EQUALS[:3], "weaker"))
    sampled_share = 0.0

    def study(self, rng: np.random.Generator) -> SimulatedStudy:
        table, seed = self.draw(rng, self.rows, self.groups), int(rng.integers(2**31))
        learn = self.learn or (naive_bayes if self.shares else least_squares)
        models = {name: (learn, slice(j * WIDTH, (j + 1) * WIDTH)) for j, name in enumerate(self.signals)}
        if self.design == "importance":
            frame = pd.DataFrame(table.values).add_prefix("x")
            entries = {
                name: {"model": "naive_bayes", "only": list(frame.columns[j])} for name, (_, j) in models.items()
            }
            return _through_compare(
                frame.assign(label=table.target), seed, {"learning_curve": [0.5]}, classifiers=entries
            )
        if self.design == "supplied":  # the same fitted models in every study, and a copy of one is as good as it
            train = self.draw(np.random.default_rng(0), self.rows, 0)
            first = (train.values[:, :WIDTH], train.target, None)
            return _scored_once(table, {name: learn(*first, table.values[:, j]) for name, (_, j) in models.items()})
        if self.design == "external":
            external, fresh = (
                _scored_once(
                    other,
                    {
                        n: learn(table.values[:, j], table.target, None, other.values[:, j])
                        for n, (_, j) in models.items()
                    },
                )
                for other in (self.draw(rng, rows, 0, elsewhere=True) for rows in (self.rows, _FRESH_ROWS))
            )
            return replace(external, fresh=fresh)
        if self.design == "subgroup":
            inside, other = rng.random(self.rows) < 0.25, self.draw(rng, self.rows, 0, elsewhere=True)
            table.values[inside], table.target[inside] = other.values[inside], other.target[inside]
            return replace(_cross_validated(table, models, seed), scored=inside)
        return _cross_validated(table, models, seed)

    def draw(self, rng: np.random.Generator, rows: int, groups: int, elsewhere: bool = False) -> Table:
        """Fresh rows. Those from `elsewhere`, the external table or the subgroup, have less signal and are shifted."""
        group = np.arange(rows) * groups // rows if groups else np.arange(rows)
        if self.design == "uneven":
            group = (groups * (np.arange(rows) / rows) ** 0.6).astype(int)
        signal = np.repeat(list(self.signals.values()), WIDTH) * self.separation / np.sqrt(WIDTH)
        values = rng.normal(size=(rows, len(signal)))
        if groups:
            values += rng.normal(0, 1 if self.design == "patients" else 0.4, (groups, len(signal)))[group]
            signal = signal * rng.normal(1, 0.3, (groups, len(self.signals))).repeat(WIDTH, axis=1)[group]
        target, directions = self._classes(rng, group) if self.shares else self._numbers(rng, group)
        values += np.tile(directions, len(self.signals)) * signal * (0.7 if elsewhere else 1) + 0.1 * elsewhere
        if self.shape in ("skewed", "categorical"):
            values = np.exp(values) if self.shape == "skewed" else np.digitize(values, [-0.5, 0.3, 1.1]) * 1.0

        fields: dict[str, Any] = {"groups": group} if groups else {}
        if self.design == "time":
            fields = {"times": np.arange(rows) * 1.0}
        elif self.design == "folds":
            fields = {"folds": rng.choice(3, rows, p=[0.5, 0.3, 0.2])}
        elif self.design == "weights":
            weights = rng.lognormal(0, 0.7, rows) * np.where(target == 0, 4, 1)
            fields = {"weights": weights / weights.mean()}
        return _table(values, target, **fields)

    def _classes(self, rng: np.random.Generator, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The labels, and the direction in which each moves its row's columns."""
        lots = rng.random(len(group))
        if self.design == "patients":
            lots = lots[group]
        elif self.groups:
            lots = lots * np.exp(rng.normal(0, 0.2, group.max() + 1))[group]
        labels = (lots[:, None] < np.cumsum(self.shares[::-1])).sum(axis=1)
        return labels, np.array([np.zeros(WIDTH), np.ones(WIDTH), np.resize([1, -1], WIDTH)])[labels]

    def _numbers(self, rng: np.random.Generator, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cause = rng.normal(size=len(group))
        noise = rng.normal(0, 0.3, len(group)) + bool(self.groups) * rng.normal(0, 0.3, group.max() + 1)[group]
        if self.shape == "outliers":
            noise += rng.normal(0, 5, len(group)) * (rng.random(len(group)) < 0.02)
        return np.exp(cause + noise) if self.shape == "lognormal" else cause + noise, np.outer(cause, np.ones(WIDTH))


def _scored_once(table: Table, predictions: dict[str, Predictions]) -> SimulatedStudy:
    rows = len(table.target)
    table = replace(table, folds=np.zeros(rows, dtype=int), supplied={name: np.empty(0) for name in predictions})
    runs = {name: ModelRun([one], TrainingRecord()) for name, one in predictions.items()}
    return SimulatedStudy(table, [Partition(rows, np.arange(rows))], runs)


_FOUR_MODELS = {
    "logistic": LogisticRegression(solver="newton-cholesky"),
    "naive_bayes": GaussianNB(),
    "neighbours": KNeighborsClassifier(25, algorithm="brute"),
    "tree": DecisionTreeClassifier(min_samples_leaf=5, random_state=0),
}


@dataclass(frozen=True)
class RealTable:
    """A large table of numbers as the population. Its commonest class is set against the rest."""

    path: Path
    rows: int
    default_models: bool = False
    score: dict[str, Any] = field(default_factory=dict)
    contests = ((),)  # of all models

    @cached_property
    def population(self) -> pd.DataFrame:
        frame = pd.read_csv(self.path)
        is_commonest = frame.iloc[:, -1] == frame.iloc[:, -1].mode()[0]
        return frame.iloc[:, :-1].select_dtypes("number").assign(label=1 * (is_commonest ^ (is_commonest.mean() > 0.5)))

    @property
    def sampled_share(self) -> float:
        return self.rows / len(self.population)

    def study(self, rng: np.random.Generator) -> SimulatedStudy:
        frame, seed = self.population.sample(self.rows, random_state=rng), int(rng.integers(2**31))
        if self.default_models:
            return _through_compare(frame, seed, score={"importance": False})
        table = _table(scale(frame.to_numpy(float)[:, :-1]), frame.label.to_numpy())
        return _cross_validated(table, {name: (learner(one), slice(None)) for name, one in _FOUR_MODELS.items()}, seed)


def real_cells() -> Iterator[tuple[str, RealTable]]:
    """From the CSV files in the folder that HELDOUT_TABLES names, which have the label last."""
    paths = sorted(Path(os.environ["HELDOUT_TABLES"]).glob("*.csv")) if os.environ.get("HELDOUT_TABLES") else []
    sizes = {path: len(pd.read_csv(path, usecols=[0])) for path in paths}
    for path, size in sizes.items():
        rows = min(1000, size // 1000 * 100)  # a tenth of the population at most
        if rows:
            yield f"{path.stem}, {rows:,} rows", RealTable(path, rows)
        if size >= 30_000:
            yield f"{path.stem}, 3,000 rows in one round", RealTable(path, 3000)
    for path in sorted(sizes, key=sizes.__getitem__)[:2]:
        yield f"Default models, {path.stem}, 200 rows", RealTable(path, 200, default_models=True)


def top_half_capture(y_true: np.ndarray, y_score: np.ndarray) -> float:
    """A user's metric: the share of the events that are among the riskier half of the rows."""
    return y_true[y_score > np.median(y_score)].sum() / y_true.sum()


_COSTS = {"metric": "cost", "costs": {"false_positive": 1, "false_negative": 5}, "threshold": 1 / 6}

CELLS = {
    "768 rows, 35% events": MadeUp(768, (0.35,)),
    "300 rows, 10% events": MadeUp(300, (0.1,), weaker=0.4),
    "1,000 rows, 3% events": MadeUp(1000, (0.03,), weaker=0.4),
    "3,000 rows in one round": MadeUp(3000, (0.3,), weaker=0.85),
    "Weak signal": MadeUp(500, (0.2,), separation=0.3),
    "Weak signal, 3,000 rows in one round": MadeUp(3000, (0.3,), separation=0.15),
    "Near-perfect signal": MadeUp(300, (0.5,), separation=5),
    "60 rows": MadeUp(60, (0.4,)),
    "Skewed features": MadeUp(400, (0.3,), shape="skewed"),
    "Three classes": MadeUp(400, (0.3, 0.1)),
    "Five nearest neighbours": MadeUp(200, (0.5,), learn=learner(KNeighborsClassifier(algorithm="kd_tree"))),
    "A single tree": MadeUp(200, (0.35,), learn=learner(DecisionTreeClassifier(random_state=0))),
    "3 sites": MadeUp(450, (0.35,), groups=3),
    "4 sites": MadeUp(400, (0.35,), groups=4),
    "5 sites of uneven size": MadeUp(600, (0.35,), groups=5, design="uneven"),
    "10 sites": MadeUp(500, (0.35,), groups=10),
    "50 groups": MadeUp(500, (0.35,), groups=50),
    "50 patients, one label each": MadeUp(300, (0.4,), separation=2, groups=50, design="patients"),
    "Time, 10 seasons": MadeUp(1000, (0.35,), groups=10, design="time"),
    "External, 10% events": MadeUp(400, (0.1,), design="external"),
    "A subgroup of 150 rows": MadeUp(600, (0.25,), design="subgroup"),
    "Supplied predictions": MadeUp(400, (0.25,), design="supplied"),
    "Three folds of the user's": MadeUp(500, (0.3,), design="folds"),
    "Uneven weights": MadeUp(600, (0.5,), design="weights"),
    "F1": MadeUp(500, (0.25,), score={"metric": "f1"}),
    "Cost": MadeUp(500, (0.2,), score=_COSTS),
    "A user's function": MadeUp(500, (0.3,), score={"metric": top_half_capture}),
    "Importance and learning curve": MadeUp(400, (0.35,), design="importance"),
    "Regression": MadeUp(300, weaker=0.85),
    "Regression, lognormal label": MadeUp(500, shape="lognormal"),
    "Regression, outliers": MadeUp(400, shape="outliers"),
    "Regression, 60 rows": MadeUp(60),
    "Regression, 50 groups": MadeUp(500, groups=50),
    "Regression, 6 sites": MadeUp(600, groups=6),
    "Regression, time": MadeUp(1000, groups=10, design="time"),
}
