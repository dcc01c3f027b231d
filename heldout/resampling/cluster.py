"""Run a job's trials on a Dask cluster.

The job travels with this study's own code, pickled by value, so a worker needs no copy of heldout and never
runs a different one. Its libraries cannot travel, so each worker must have the same versions.
"""

import contextlib
import dataclasses
import functools
import hashlib
import importlib
import itertools
import pickle
import platform
import sys
import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import heldout
from heldout.base.errors import HeldoutError
from heldout.models.catalog import import_paths
from heldout.resampling.job import Job
from heldout.resampling.runs import Outcome
from heldout.resampling.splitters import Partition

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30
_ELSEWHERE = "or unset DASK_SCHEDULER_ADDRESS to run on this machine."

Trials = Iterator[tuple[int, Partition]]


def run_on_cluster(job: Job, trials: Trials, address: str) -> Iterator[Outcome]:
    from concurrent.futures import CancelledError

    try:
        import distributed
    except ImportError:
        raise HeldoutError(f"Dask is not installed. Run `pip install 'dask[distributed]'`, {_ELSEWHERE}") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise HeldoutError(f"no Dask scheduler answers at {address}. Start one there, {_ELSEWHERE}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise HeldoutError(f"the cluster at {address} has no workers. Start some, {_ELSEWHERE}") from None
        try:
            yield from _outcomes(client, job, trials)
        except (CancelledError, distributed.KilledWorker, distributed.client.ClosedClientError, OSError):
            raise HeldoutError(
                f"the cluster at {address} lost its scheduler or all of its workers. Restart it, {_ELSEWHERE}"
            ) from None


def _outcomes(client: Any, job: Job, trials: Trials) -> Iterator[Outcome]:
    import cloudpickle

    # Code pickled by value is bytecode, which only the same minor version of Python can run.
    for worker, version in client.run(platform.python_version_tuple).items():
        if tuple(version[:2]) != platform.python_version_tuple()[:2]:
            raise HeldoutError(_mismatch(worker, "Python", ".".join(version), platform.python_version()))
    paths = import_paths(job.classifier)
    modules = [
        "numpy",
        "scipy",
        "sklearn",
        *(path.rpartition(".")[0] for path in paths if not path.startswith("heldout.")),
    ]
    cloudpickle.register_pickle_by_value(heldout)
    try:
        # The memo is a folder on this machine.
        pickled_job = cloudpickle.dumps(dataclasses.replace(job, memo=None))
        work = cloudpickle.dumps(functools.partial(_run_trial, pickled_job, {name: _version(name) for name in modules}))
    finally:
        cloudpickle.unregister_pickle_by_value(heldout)
    shipped = client.scatter(work, broadcast=True, hash=False)

    # Dask pickles a module's function by name, which the cluster would look up, but a local one by value.
    def heldout_trial(work: bytes, trial: int, partition: Partition) -> Any:
        return pickle.loads(work)(trial, partition)

    futures = (client.submit(heldout_trial, shipped, *trial, pure=False) for trial in trials)
    # A bounded window keeps every worker busy, and few finished trials waiting in memory.
    window = deque(itertools.islice(futures, 3 * max(1, sum(client.nthreads().values()))))
    while window:
        outcome = window.popleft().result()
        if isinstance(outcome, str):
            raise HeldoutError(outcome)
        window.extend(itertools.islice(futures, 1))
        yield outcome


def _run_trial(pickled_job: bytes, versions: dict[str, str], trial: int, partition: Partition) -> Outcome | str:
    """Runs on a worker. Returns the outcome, or the message of an error."""
    from distributed import get_worker
    from threadpoolctl import threadpool_limits

    for name, ours in versions.items():
        if _version(name) != ours:
            return _mismatch(get_worker().address, name, _version(name), ours)
    job = pickle.loads(pickled_job)
    # Some scikit-learn solvers share one random generator per process, so their trials take turns.
    turn = vars(get_worker()).setdefault("heldout_turn", threading.Lock())
    try:
        job.load_libraries()
        threadpool_limits(1)  # for good, or a trial that ends would lift the limit of one in another thread
        with contextlib.nullcontext() if job.built_in else turn:
            return job.run(trial, partition)
    except HeldoutError as error:
        return str(error)


def _version(name: str) -> str:
    """The version of a module's package or, for a user's own module, a hash of its source."""
    try:
        module = importlib.import_module(name)
    except ImportError:
        return "absent"
    if version := getattr(sys.modules[name.partition(".")[0]], "__version__", None):
        return version
    # The first hash counts: a worker goes on running the code that it imported, whatever happens to the file.
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes()).hexdigest()[:12]
    return vars(module).setdefault("__heldout_digest__", digest)


def _mismatch(worker: str, name: str, theirs: str, ours: str) -> str:
    return (
        f"the worker at {worker} has {name} {theirs}, but this study has {ours}. "
        f"Give it the same and restart it, {_ELSEWHERE}"
    )
