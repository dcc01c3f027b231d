"""Run a job's trials where that is quickest: in this process, on all cores, or on a Dask cluster.

Outcomes come in the order of the trials, and are the same bytes wherever they were computed.
"""

import os
import signal
import threading
import time
from collections.abc import Iterator

import numpy as np

from heldout.base.errors import HeldoutError, naming
from heldout.base.progress import progress
from heldout.config import Params
from heldout.models.predictions import Predictions
from heldout.resampling.cluster import Trials, run_on_cluster
from heldout.resampling.job import Job
from heldout.resampling.runs import Outcome, Record, Run
from heldout.resampling.splitters import Partitions
from heldout.table.typed import Table

# Seconds of work left past which workers repay their start, which is mostly the import of their libraries.
_BUILT_IN_SECONDS = 1.5
_SCIKIT_SECONDS = 5.0
_SURELY_SLOW_CELLS = 4_000_000


def run_study(table: Table, params: Params, splits: Partitions) -> dict[str, Run]:
    """Every classifier's run, kept in memory."""
    runs = {}
    for name in params.classifiers:
        job, record = Job.of(name, table, params), Record()
        runs[name] = Run(list(record.gather(run_trials(name, job, splits))), record, predict_external(name, job))
    return runs


def predict_external(name: str, job: Job) -> Predictions | None:
    if job.external is None:
        return None
    with naming(f"classifiers.{name}"):
        return job.fit_on_all_rows()[0].predictions(job.external)


def run_trials(name: str, job: Job, splits: Partitions) -> Iterator[Outcome]:
    address = os.environ.get("DASK_SCHEDULER_ADDRESS")
    trials, count = enumerate(splits), len(splits)
    with naming(f"classifiers.{name}"), progress(name, count, "trials") as advance:
        job.set_up()
        for outcome in run_on_cluster(job, trials, address) if address else _run_here(job, trials, count):
            advance(1)
            yield outcome


def _run_here(job: Job, trials: Trials, count: int) -> Iterator[Outcome]:
    """Start alone, and call in the other cores once the pace shows that they would pay."""
    if job.rows.values.size < _SURELY_SLOW_CELLS or not job.classifier.tune:
        quickest = np.inf
        for trial, partition in trials:
            start = time.perf_counter()
            outcome = job.run(trial, partition)
            quickest = min(quickest, time.perf_counter() - start)
            yield outcome
            left = count - trial - 1
            if left > 1 and quickest * left > (_BUILT_IN_SECONDS if job.built_in else _SCIKIT_SECONDS):
                break
        else:
            return
    yield from _run_on_cores(job, trials, count)


def _run_on_cores(job: Job, trials: Trials, count: int) -> Iterator[Outcome]:
    from concurrent.futures import BrokenExecutor
    from pickle import PicklingError

    import joblib

    parallel = joblib.Parallel(
        n_jobs=min(joblib.cpu_count(), count),
        return_as="generator",
        batch_size=1,
        initializer=_follow_parent,
        initargs=(os.getpid(),),
    )
    try:
        yield from parallel(joblib.delayed(job.run)(trial, partition) for trial, partition in trials)
    except (BrokenExecutor, PicklingError):
        raise HeldoutError(
            "a worker process died or could not be sent the table, most likely for lack of memory or disk. "
            "Free some, or use fewer cores (LOKY_MAX_CPU_COUNT=1)."
        ) from None


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the stage's own process, and end when it ends, even if it was killed."""
    import psutil

    def watch() -> None:
        try:
            process = psutil.Process(parent)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        except psutil.NoSuchProcess:
            pass
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
