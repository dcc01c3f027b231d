"""Run a job's trials where that is quickest: in this process, on all cores, or on a Dask cluster.

Outcomes come in the order of the trials, and are the same bytes wherever they were computed.
"""

import functools
import os
from collections import Counter
from collections.abc import Callable, Iterator

from heldout.core.config import Params
from heldout.core.errors import naming
from heldout.core.progress import progress
from heldout.core.table import Table
from heldout.models.catalog import stack_members
from heldout.models.sharing import MemoryMemo
from heldout.running.cluster import run_on_cluster
from heldout.running.job import Job
from heldout.running.runs import ModelRun, TrainingRecord, TrialOutcome
from heldout.splitting import Partitions

# Cells times fits, below which a quick model is done before workers could repay their start.
_QUICK_WORK = 5_000_000
_FIT_OVERHEAD = 20_000  # in cells


def run_study(table: Table, params: Params, splits: Partitions) -> dict[str, ModelRun]:
    """Every classifier's run, kept in memory. Stacks go last, to find their members' work done."""
    runs, memo = {}, MemoryMemo()
    for name in sorted(params.models, key=lambda name: bool(stack_members(params.models[name]))):
        run = start_run(name, Job.of(name, table, params, memo), splits)
        runs[name] = ModelRun(list(run.trials), run.record, run.external)
    return {name: runs[name] for name in params.models}


def start_run(name: str, job: Job, splits: Partitions) -> ModelRun:
    """A run whose trials happen as they are read, which can be done once. Its record is whole after the last."""
    with naming(f"classifiers.{name}"):
        job.load_libraries()
        external, learned = job.conclude()
    record = TrainingRecord.starting_with(learned)
    return ModelRun(record.gather(_outcomes(name, job, splits)), record, external)


def _outcomes(name: str, job: Job, splits: Partitions) -> Iterator[TrialOutcome]:
    planned, counted = job.fits_per_trial, Counter[int]()
    with naming(f"classifiers.{name}"), progress(name, planned * len(splits), "fits") as advance:

        def on_fit(trial: int) -> None:
            if counted[trial] < planned:
                counted[trial] += 1
                advance(1)

        for trial, outcome in enumerate(_run_somewhere(job, splits, on_fit)):
            advance(planned - counted.pop(trial, 0))  # fits that were saved, or that ran on a cluster
            if job.memo:
                for key, scores in outcome.noted.items():
                    job.memo.put(key, scores)
            yield outcome


def _run_somewhere(job: Job, splits: Partitions, on_fit: Callable[[int], object]) -> Iterator[TrialOutcome]:
    trials = enumerate(splits)
    if address := os.environ.get("DASK_SCHEDULER_ADDRESS"):
        return run_on_cluster(job, trials, address)
    if (count := _worker_count(job, len(splits))) > 1:
        from heldout.running.workers import can_fork, run_in_workers

        return run_in_workers(job.run, trials, on_fit, count, can_fork(not job.built_in))
    return (job.run(trial, partition, functools.partial(on_fit, trial)) for trial, partition in trials)


def _worker_count(job: Job, trials: int) -> int:
    work = (job.rows.values.size + _FIT_OVERHEAD) * job.fits_per_trial * trials
    if job.is_quick and work < _QUICK_WORK:
        return 1
    import multiprocessing

    import joblib

    # A daemon, such as a worker of multiprocessing's Pool, may have no children.
    return 1 if multiprocessing.current_process().daemon else min(joblib.cpu_count(), trials)
