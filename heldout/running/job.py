"""A study's fits, as self-contained work that any process can do."""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from heldout.core.config import ModelEntry, Params
from heldout.core.errors import naming
from heldout.core.partition import Partition
from heldout.core.rounding import significant
from heldout.core.table import Table
from heldout.models.catalog import is_quick, load_libraries
from heldout.models.equation import equation_of, may_have_equation
from heldout.models.fitted import FittedModel
from heldout.models.fitter import Fitter
from heldout.models.learned import learned_by
from heldout.running.inputs import table_for
from heldout.running.isolation import first_sentences, isolated, reproducible_text
from heldout.running.measures.dependence import Grid, dependence, grids_for
from heldout.running.measures.importance import importance
from heldout.running.measures.learning_curve import learning_curve
from heldout.running.measures.trial import Predicts, Trial
from heldout.running.members import Recorded, RecordedModel, name_in_study, shared_members
from heldout.running.runs import AllRowsOutcome, TrialOutcome

_TRAINING_SAMPLE = 500  # rows on which a model is scored to show overfitting, unless it predicts quickly


@dataclass(frozen=True)
class Fit:
    """One piece of work: the model `name` in one trial or, without a trial, on all of the study's rows."""

    name: str
    trial: int | None = None
    partition: Partition | None = None
    members: dict[str, Recorded] = field(default_factory=dict)  # for a stack: what its members predicted, by name


# Runs fits somewhere, and gives what `Job.run` gives for each, in their order.
Runner = Callable[[list[Fit]], Iterable[tuple[TrialOutcome | AllRowsOutcome, Recorded]]]


def fit_seed(params: Params, trial: int | None) -> int:
    """The seed of every model in a trial. A fit on all rows has that of the first trial."""
    # The 1 sets this stream of random numbers apart from those of the split and the measures.
    return int(np.random.default_rng([params.split.seed, trial or 0, 1]).integers(2**31))


@dataclass(frozen=True)
class Job:
    """All that the fits of some models have in common. A worker gets it once."""

    params: Params
    trials: int
    tables: dict[str, Table]  # as each model sees the table, by the model's name
    grids: dict[str, dict[int, Grid]]  # for each model's partial dependence
    sklearn_config: dict[str, Any] | None  # the caller's, from `sklearn.set_config`

    @classmethod
    def of(cls, names: list[str], table: Table, params: Params, trials: int) -> Self:
        table = replace(table, ids={}, positions=None, subgroups={}, supplied={})  # which no fit needs
        views: dict[object, tuple[Table, dict[int, Grid]]] = {}  # models that see the same columns share one copy
        tables, grids = {}, {}
        for name in names:
            entry = params.entry(name)
            if (view := (entry.input, entry.without, entry.only)) not in views:
                seen = table_for(name, table, params)
                views[view] = seen, grids_for(seen, params.score)
            tables[name], grids[name] = views[view]
        config = sys.modules["sklearn"].get_config() if "sklearn" in sys.modules else None
        return cls(params, trials, tables, grids, config)

    def run(self, fit: Fit) -> tuple[TrialOutcome | AllRowsOutcome, Recorded]:
        """The fit's outcome and, if the model is a member of one of the study's stacks, all that it predicted."""
        recorded: Recorded = {}
        with naming(self.params.entry_key(fit.name)), self._callers_config():
            entry = self.params.entry(fit.name)
            # Outside tuning, a stack's member is a RecordedModel, which loads its own libraries if it must be fitted.
            load_libraries(entry, self.tables[fit.name], of_members=bool(entry.tune))
            run = self._run_on_all_rows if fit.partition is None else self._run_trial
            return run(fit, recorded), recorded

    def _run_trial(self, fit: Fit, recorded: Recorded) -> TrialOutcome:
        """Fit on the training rows and predict the test rows, whose labels only the measures look at."""
        assert fit.trial is not None
        assert fit.partition is not None
        table = self.tables[fit.name]
        train = table.take(fit.partition.train)
        with isolated() as caught:
            fitted, model = self._fit(fit, train, recorded)
            warnings = first_sentences(caught)
            predictions = model.predictions(table.inputs.take(fit.partition.test))
            trial = Trial(fit.trial, self.trials, table, fit.partition, self.params, model, predictions)
            curve = learning_curve(trial, train, lambda rows: self._fit(fit, rows, recorded)[1])
            return TrialOutcome(
                predictions=predictions,
                train_score=_train_score(trial, train, fitted if is_quick(self.params.entry(fit.name)) else None),
                chosen=_described(fitted.chosen),
                inner_scores={_described(settings): score for settings, score in fitted.candidates},
                learned=learned_by(fitted, train),
                importance=importance(trial),
                dependence=dependence(trial, self.grids[fit.name]),
                learning_curve=curve,
                warnings=warnings,
                notes=list(fitted.notes),
            )

    def _run_on_all_rows(self, fit: Fit, recorded: Recorded) -> AllRowsOutcome:
        table = self.tables[fit.name]
        # A worker decides this, so that the main process need not wait for the model's libraries to load.
        if table.external is None and not may_have_equation(self.params.entry(fit.name), table):
            return AllRowsOutcome()
        train = table.take(np.arange(len(table.target)))
        with isolated():
            fitted, model = self._fit(fit, train, recorded)
            external = None if table.external is None else model.predictions(table.external.inputs)
            return AllRowsOutcome(external, equation_of(fitted, train))

    def _fit(self, fit: Fit, train: Table, recorded: Recorded) -> tuple[FittedModel, Predicts]:
        """The fitted model, and what to ask for its predictions so that a stack finds them in `recorded`."""
        params, entry = self.params, self.params.entry(fit.name)
        fitter = Fitter(train, fit_seed(params, fit.trial), params.score)

        def fit_member(member: ModelEntry) -> RecordedModel:
            return RecordedModel(fitter, member, dict(fit.members.get(name_in_study(member, params) or "", {})))

        fitted = fitter.fit(entry, fit_member)
        is_member = any(fit.name in shared_members(other, params) for other in params.models)
        if not is_member or (fit.partition is None and self.tables[fit.name].external is None):
            return fitted, fitted
        model = RecordedModel(fitter, entry, recorded, fitted)
        model.inner_predictions()
        return fitted, model

    def _callers_config(self) -> AbstractContextManager[object]:
        if self.sklearn_config is None:
            return nullcontext()
        import sklearn

        return sklearn.config_context(**self.sklearn_config)


def _train_score(trial: Trial, train: Table, quick_model: FittedModel | None) -> float | None:
    """The score on the training rows: on all of them for a model that predicts quickly, and else on a sample."""
    rows = len(train.target)
    sample = train.take(np.arange(min(rows, _TRAINING_SAMPLE)) * rows // min(rows, _TRAINING_SAMPLE))
    predictions = trial.model.predictions(sample.inputs)  # even of a quick model, since a stack will ask for these
    if quick_model is not None:
        sample, predictions = train, quick_model.predictions(train.inputs)
    return significant(train.task.scoring.training_metric().score(sample.target, predictions, sample.weights))


def _described(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {reproducible_text(value)}" for key, value in settings.items())
