"""One classifier's trials, as a self-contained piece of work that any process can run."""

# Annotations stay text, so that pickling a Job by value does not drag Table along.
from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from heldout.base.files import significant
from heldout.base.params import Classifier
from heldout.base.table import Table
from heldout.models.arrays import take_rows
from heldout.models.bridge import import_classifier
from heldout.models.catalog import BUILT_IN
from heldout.trials.fitting import Fitted, Rows, fit_classifier

# The test rows' answers as columns, and the fields of a TrialRecord. Only plain values cross processes.
Outcome = tuple[dict[str, np.ndarray], dict[str, Any]]


@dataclass(frozen=True)
class Job:
    classifier: Classifier
    rows: Rows
    features: list[str]
    levels: list[tuple[str, ...]]
    classes: list[str]
    seed: int

    @classmethod
    def of(cls, classifier: Classifier, table: Table, seed: int) -> Job:
        schema = table.schema
        rows = Rows(table.values, table.labels, table.units, len(schema.classes), schema.categorical)
        names, levels = [f.name for f in schema.features], [f.levels for f in schema.features]
        return cls(classifier, rows, names, levels, list(schema.classes), seed)

    @property
    def built_in(self) -> bool:
        return self.classifier.model in BUILT_IN

    def set_up(self) -> None:
        """Load the model's libraries and hold them to one thread, so that sums run in one order everywhere."""
        if not self.built_in:
            import_classifier(self.classifier.model)
        threadpool_limits(1)

    def fit(self, rows: Rows, trial: int) -> tuple[Fitted, list[str]]:
        """The fitted classifier, and the first sentence of each warning that it gave."""
        rng = np.random.default_rng([self.seed, trial, 1])  # the 1 sets it apart from the split's stream
        if self.built_in:
            return fit_classifier(self.classifier, rows, rng), []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            fitted = fit_classifier(self.classifier, rows, rng)
        return fitted, sorted({" ".join(str(w.message).split()).split(". ")[0][:300] for w in caught})

    def run(self, trial: int, test_rows: np.ndarray) -> Outcome:
        """Fit on all other rows, and answer for the test rows, whose labels are never looked at."""
        self.set_up()
        is_training = np.ones(len(self.rows.labels), dtype=bool)
        is_training[test_rows] = False
        train = self.rows.take(is_training.nonzero()[0])
        fitted, warned = self.fit(train, trial)
        answers = fitted.answers(take_rows(self.rows.values, test_rows))
        learned = fitted.model.learned(fitted.preprocessor.output_names(self.features, self.levels), self.classes)
        columns = {"row": test_rows, "predicted": answers.predicted}
        columns |= {f"score_{i}": scores for i, scores in enumerate(answers.scores.T)}
        return columns, {
            "train_accuracy": float((fitted.predict(train.values) == train.labels).mean()),
            "gives_probabilities": answers.are_log_odds,
            "chosen": _described(fitted.chosen),
            "inner_scores": {_described(settings): significant(score) for settings, score in fitted.candidates},
            "learned": {
                quantity: {feature: significant(value) for feature, value in values.items()}
                for quantity, values in learned.items()
                if values
            },
            "warnings": warned,
        }


def _described(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in settings.items())
