"""Run a study's fits: in this process, on all cores, or on a Dask cluster.

The results are the same bytes wherever they were computed.
"""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from heldout.core.config import Params
from heldout.core.partition import Partitions
from heldout.core.progress import progress
from heldout.core.table import Table
from heldout.models.catalog import is_quick
from heldout.running.job import Fit, Job, Runner
from heldout.running.members import Memo, shared_members
from heldout.running.runs import AllRowsOutcome, ModelRun, TrainingRecord, TrialOutcome

# The R study's models take about a second per 200 million cells, which is what it takes to start the workers.
_QUICK_CELLS = 200_000_000
_FIT_OVERHEAD = 100_000  # in cells


def run_study(
    table: Table, params: Params, splits: Partitions, names: Iterable[str] | None = None, memo: Memo | None = None
) -> dict[str, ModelRun]:
    """The runs of all of the study's models, or of those in `names`.

    Members of a stack leave their predictions in `memo`. Give one that lasts if the stack is run by a later call.
    """
    names = list(params.models if names is None else names)
    to_fit = [name for name in names if params.entry(name).column is None]
    runs = _fitted_runs(to_fit, table, params, splits, {} if memo is None else memo) if to_fit else {}
    return {name: runs[name] if name in runs else _supplied_run(name, table, params, splits) for name in names}


def _supplied_run(name: str, table: Table, params: Params, splits: Partitions) -> ModelRun:
    """The run of an entry whose predictions the table holds already."""
    threshold = table.task.scoring.threshold(params.score, fitted=False)
    predictions, *external = (one.at_threshold(threshold) for one in table.task.predicting.from_column(name, table))
    trials = [predictions.take(partition.test) for partition in splits]
    return ModelRun(trials, TrainingRecord(trials=len(trials)), *external)


def _fitted_runs(names: list[str], table: Table, params: Params, splits: Partitions, memo: Memo) -> dict[str, ModelRun]:
    job = Job.of(names, table, params, len(splits))
    fits = [Fit(name) for name in names]
    fits += [Fit(name, trial, partition) for trial, partition in enumerate(splits) for name in names]
    trials: dict[str, list[TrialOutcome]] = {name: [] for name in names}
    on_all_rows: dict[str, AllRowsOutcome] = {}
    label = names[0] if len(names) == 1 else f"{len(names)} models"
    with _runner(job, len(fits)) as run, progress(label, len(fits), "fits") as advance:
        for batch in _stacks_last(fits, params, memo):
            for fit, (outcome, recorded) in zip(batch, run(batch), strict=True):
                if isinstance(outcome, TrialOutcome):
                    trials[fit.name].append(outcome)
                else:
                    on_all_rows[fit.name] = outcome
                if recorded:
                    memo[fit.name, fit.trial] = recorded
                advance(1)
    return {
        name: ModelRun(
            [outcome.predictions for outcome in trials[name]],
            TrainingRecord.of(trials[name], on_all_rows[name].equation),
            on_all_rows[name].external,
        )
        for name in names
    }


def _stacks_last(fits: list[Fit], params: Params, memo: Memo) -> Iterator[list[Fit]]:
    """Two batches of fits. Those of the second are given what the first has left in the memo."""
    members = {name: shared_members(name, params) for name in params.models}
    yield [fit for fit in fits if not members[fit.name]]
    yield [
        replace(fit, members={name: memo.get((name, fit.trial)) or {} for name in members[fit.name]})
        for fit in fits
        if members[fit.name]
    ]


def _runner(job: Job, fits: int) -> AbstractContextManager[Runner]:
    if address := os.environ.get("DASK_SCHEDULER_ADDRESS"):
        from heldout.running.cluster import cluster_runner

        return cluster_runner(job, address)
    if _is_quick(job):
        return nullcontext(lambda batch: map(job.run, batch))
    from heldout.running.cores import local_runner

    return local_runner(job, fits)


def _is_quick(job: Job) -> bool:
    """Whether the job would be done before worker processes had started."""
    cells = 0
    for name, table in job.tables.items():
        entry = job.params.entry(name)
        if not is_quick(entry):
            return False
        tuning_fits = math.prod(map(len, entry.tune.values())) * entry.folds if entry.tune else 0
        cells += (table.values.size + _FIT_OVERHEAD) * (1 + tuning_fits)
    return cells * job.trials * (1 + len(job.params.split.learning_curve)) < _QUICK_CELLS
