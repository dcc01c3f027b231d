"""One classifier's trials, as a self-contained piece of work that any process can run."""

# Annotations stay text, so that pickling a Job by value does not drag Table along.
from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from heldout.config import Classifier, Params, Score, Split
from heldout.models.catalog import BUILT_IN
from heldout.models.fitting import Fitted, fit_classifier
from heldout.models.rows import Rows
from heldout.models.scikit import import_classifier
from heldout.resampling.measures import measure_trial
from heldout.resampling.measures.trial import Trial
from heldout.resampling.runs import Outcome
from heldout.resampling.splitters import Partition
from heldout.table.inputs import table_for
from heldout.table.typed import Table


@dataclass(frozen=True)
class Job:
    classifier: Classifier
    rows: Rows
    external: np.ndarray | None  # the external rows' values
    split: Split
    score: Score

    @classmethod
    def of(cls, name: str, table: Table, params: Params) -> Job:
        """The job of the classifier `name`, given the prepared table."""
        seen = table_for(name, table, params)
        external = None if seen.external is None else seen.external.values
        return cls(params.classifier(name), Rows.of(seen), external, params.split, params.score)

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
        rng = np.random.default_rng([self.split.seed, trial, 1])  # the 1 sets it apart from the split's stream
        if self.built_in:
            return fit_classifier(self.classifier, rows, rng), []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            fitted = fit_classifier(self.classifier, rows, rng)
        return fitted, sorted({" ".join(str(w.message).split()).split(". ")[0][:300] for w in caught})

    def fit_on_all_rows(self) -> tuple[Fitted, list[str]]:
        self.set_up()
        return self.fit(self.rows, trial=0)

    def run(self, trial: int, partition: Partition) -> Outcome:
        """Fit on the training rows and predict the test rows, whose labels only the measures look at."""
        self.set_up()
        train, test = self.rows.take(partition.train), self.rows.take(partition.test)
        fitted, warned = self.fit(train, trial)
        features = self.rows.schema.features
        names = fitted.preprocessor.output_names([f.name for f in features], [f.levels for f in features])
        measured = Trial(trial, train, test, fitted, lambda rows: self.fit(rows, trial)[0], self.split, self.score)
        return Outcome(
            predictions=fitted.predictions(test.values),
            train_accuracy=float((fitted.predict(train.values) == train.labels).mean()),
            chosen=_described(fitted.chosen),
            inner_scores={_described(settings): score for settings, score in fitted.candidates},
            learned=fitted.model.learned(names, list(self.rows.schema.classes)),
            measured=measure_trial(measured),
            warnings=warned,
        )


def _described(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in settings.items())
