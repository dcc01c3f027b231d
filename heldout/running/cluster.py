"""Run a job's trials on a Dask cluster.

The job travels with this study's own heldout, so a worker needs no copy and never runs a different one. Other
libraries cannot travel, so each worker must have the same versions.
"""

import contextlib
import dataclasses
import hashlib
import importlib
import itertools
import pickle
import platform
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from heldout.core.errors import HeldoutError
from heldout.models.catalog import import_paths
from heldout.running.job import Job
from heldout.running.runs import TrialOutcome
from heldout.running.shipping import HOME, load_as, pack_library
from heldout.splitting import Partition

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30
_ELSEWHERE = "or unset DASK_SCHEDULER_ADDRESS to run on this machine."

Trials = Iterator[tuple[int, Partition]]


def run_on_cluster(job: Job, trials: Trials, address: str) -> Iterator[TrialOutcome]:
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


def _outcomes(client: Any, job: Job, trials: Trials) -> Iterator[TrialOutcome]:
    import cloudpickle

    # A class from a notebook travels as bytecode, which only the same minor version of Python can run.
    for worker, version in client.run(platform.python_version_tuple).items():
        if tuple(version[:2]) != platform.python_version_tuple()[:2]:
            raise HeldoutError(_mismatch(worker, "Python", ".".join(version), platform.python_version()))
    with tempfile.TemporaryDirectory() as folder:
        archive = pack_library(Path(folder))
        client.upload_file(str(archive))
    package, versions = archive.stem, {name: _version(name) for name in _modules_of(job)}
    without_memo = dataclasses.replace(job, memo=None)  # which is a folder on this machine
    shipped = client.scatter(cloudpickle.dumps(without_memo), broadcast=True, hash=False)

    # Dask pickles a module's function by name, which the cluster would look up, but a local one by value.
    def heldout_trial(pickled_job: bytes, pickled_trial: bytes) -> bytes | str:
        return importlib.import_module(f"{package}.running.cluster").run_trial(pickled_job, pickled_trial, versions)

    futures = (client.submit(heldout_trial, shipped, pickle.dumps(trial), pure=False) for trial in trials)
    # A bounded window keeps every worker busy, and few finished trials waiting in memory.
    window = deque(itertools.islice(futures, 3 * max(1, sum(client.nthreads().values()))))
    while window:
        outcome = window.popleft().result()
        if isinstance(outcome, str):
            raise HeldoutError(outcome)
        window.extend(itertools.islice(futures, 1))
        yield load_as(outcome, package, HOME)


def _modules_of(job: Job) -> list[str]:
    """Those whose versions could change the job's results."""
    if job.is_quick:
        return ["numpy", "scipy"]
    named = (path.rpartition(".")[0] for path in import_paths(job.classifier))
    return ["numpy", "scipy", "sklearn", *named]


def run_trial(pickled_job: bytes, pickled_trial: bytes, versions: dict[str, str]) -> bytes | str:
    """Runs on a worker, in the shipped package. Returns the pickled outcome, or the message of an error."""
    from distributed import get_worker
    from threadpoolctl import threadpool_limits

    for name, ours in versions.items():
        if _version(name) != ours:
            return _mismatch(get_worker().address, name, _version(name), ours)
    job, trial = (load_as(content, HOME, __name__.partition(".")[0]) for content in (pickled_job, pickled_trial))
    # Some scikit-learn solvers share one random generator per process, so their trials take turns.
    turn = vars(get_worker()).setdefault("heldout_turn", threading.Lock())
    try:
        job.load_libraries()
        threadpool_limits(1)  # for good, or a trial that ends would lift the limit of one in another thread
        with contextlib.nullcontext() if job.built_in else turn:
            return pickle.dumps(job.run(*trial))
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
