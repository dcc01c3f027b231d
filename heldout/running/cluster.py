"""Run a job's fits on a Dask cluster.

No code is sent but the classes that a notebook defined. A worker must have the same heldout, libraries and modules of
the user's as the study, and is refused otherwise.
"""

import contextlib
import importlib
import pickle
import platform
import sys
from collections.abc import Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import cloudpickle

from heldout.core.errors import HeldoutError
from heldout.models.catalog import import_paths
from heldout.running.job import Fit, Job, Runner
from heldout.running.user_code import changed_modules, source_hash, user_modules

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30
_ELSEWHERE = "or unset DASK_SCHEDULER_ADDRESS to run on this machine."
_LIBRARY_HASH = source_hash(sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix))

# On a worker: the user's modules as they were first seen, since it keeps running the code that it imported.
_first_seen: dict[tuple[str, ...], list[str]] = {}


@contextlib.contextmanager
def cluster_runner(job: Job, address: str) -> Iterator[Runner]:
    try:
        import dask
        import distributed
    except ImportError:
        raise HeldoutError(f"Dask is not installed. Run `pip install 'dask[distributed]'`, {_ELSEWHERE}") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise HeldoutError(f"no Dask scheduler answers at {address}. Start one there, {_ELSEWHERE}") from None
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise HeldoutError(f"the cluster at {address} has no workers. Start some, {_ELSEWHERE}") from None
        try:
            yield _runner(client, job)
        except (CancelledError, distributed.KilledWorker, distributed.client.ClosedClientError, OSError):
            raise HeldoutError(
                f"the cluster at {address} lost its scheduler or all of its workers. Restart it, {_ELSEWHERE}"
            ) from None


def _runner(client: Any, job: Job) -> Runner:
    # The function below and a notebook's classes travel as bytecode, which needs the same minor version of Python.
    for worker, version in client.run(platform.python_version_tuple).items():
        if tuple(version[:2]) != platform.python_version_tuple()[:2]:
            raise HeldoutError(_mismatch(worker, f"Python {'.'.join(version)}", f"Python {platform.python_version()}"))
    paths = tuple(path for name in job.tables for path in import_paths(job.params.entry(name)))
    code = paths, _versions(paths), user_modules(paths)
    # The job is the result of a task, which the scheduler can run again. Scattered data would die with its workers.
    pickled_job = client.submit(bytes, cloudpickle.dumps(job), pure=False)
    no_heldout = f"a worker lacks this release of heldout. Install it there, {_ELSEWHERE}"

    # A local function travels by value, so the scheduler needs no heldout.
    def heldout_fit(pickled_job: bytes, pickled_fit: bytes) -> bytes | str:
        try:
            from heldout.running.cluster import run_on_worker
        except ImportError:
            return no_heldout
        return run_on_worker(pickled_job, pickled_fit, *code)

    def run(batch: list[Fit]) -> Iterator[Any]:
        futures = [client.submit(heldout_fit, pickled_job, pickle.dumps(fit), pure=False) for fit in batch]
        while futures:
            result = futures.pop(0).result()
            if isinstance(result, str):
                raise HeldoutError(result)
            yield pickle.loads(result)

    return run


def run_on_worker(
    pickled_job: bytes, pickled_fit: bytes, paths: tuple[str, ...], versions: dict[str, str], modules: list[str]
) -> bytes | str:
    """The pickled result of `Job.run`, or the message of an error. Each fit checks, as workers may join late."""
    from distributed import get_worker

    for name, version in _versions(paths).items():
        if version != versions[name]:
            return _mismatch(get_worker().address, f"{name} {version}", f"{name} {versions[name]}")
    if changed := changed_modules(modules, _first_seen.setdefault(paths, user_modules(paths))):
        return _mismatch(get_worker().address, f"one version of {changed[0]}", "another")
    try:
        return pickle.dumps(pickle.loads(pickled_job).run(pickle.loads(pickled_fit)))
    except HeldoutError as error:
        return str(error)
    except ImportError as error:  # of an estimator object's module
        return _mismatch(get_worker().address, f"no {error.name}", "it")


def _versions(import_paths: tuple[str, ...]) -> dict[str, str]:
    """Of the packages that could change the results."""
    versions = {"heldout": _LIBRARY_HASH}
    for module in ("numpy", "scipy", "pandas", "sklearn", *(path.rpartition(".")[0] for path in import_paths)):
        package = module.partition(".")[0]
        try:
            importlib.import_module(module)
            versions.setdefault(package, str(getattr(sys.modules[package], "__version__", "present")))
        except ImportError:
            versions.setdefault(package, "absent")
    return versions


def _mismatch(worker: str, theirs: str, ours: str) -> str:
    return (
        f"the worker at {worker} has {theirs}, but this study has {ours}. Give it the same and restart it, {_ELSEWHERE}"
    )
