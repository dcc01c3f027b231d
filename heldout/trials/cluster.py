"""Run a job's trials on a Dask cluster.

The job travels with this study's own code, pickled by value, so a worker needs no copy of heldout and never
runs a different one. Its libraries cannot travel, so each worker must have the same versions.
"""

import contextlib
import hashlib
import importlib
import itertools
import pickle
import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from pathlib import Path

import numpy as np

import heldout
from heldout.base.errors import HeldoutError
from heldout.trials.job import Job, Outcome

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30
_ELSEWHERE = "or unset DASK_SCHEDULER_ADDRESS to run on this machine."


def run_on_cluster(job: Job, trials: Iterator[tuple[int, np.ndarray]], address: str) -> Iterator[Outcome]:
    try:
        import cloudpickle
        import distributed
    except ImportError:
        raise HeldoutError(f"Dask is not installed. Run `pip install 'dask[distributed]'`, {_ELSEWHERE}") from None

    cloudpickle.register_pickle_by_value(heldout)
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
            modules = ["numpy"]
            if not job.built_in or "splines" in (job.classifier.preprocess or ()):
                modules += ["scipy", "sklearn", job.classifier.model.rpartition(".")[0] or "sklearn"]
            shipped = client.scatter(cloudpickle.dumps(job), broadcast=True, hash=False)
            ours = _environment(modules)
            futures = (client.submit(_run_trial, shipped, modules, ours, *trial, pure=False) for trial in trials)
            # A bounded window keeps every worker busy, and few finished trials waiting in memory.
            window = deque(itertools.islice(futures, 3 * sum(client.nthreads().values())))
            while window:
                outcome = window.popleft().result()
                if isinstance(outcome, str):
                    raise HeldoutError(outcome)
                window.extend(itertools.islice(futures, 1))
                yield outcome
        except (CancelledError, distributed.KilledWorker, distributed.client.ClosedClientError, OSError):
            raise HeldoutError(
                f"the cluster at {address} lost its scheduler or all of its workers. Restart it, {_ELSEWHERE}"
            ) from None


def _environment(modules: list[str]) -> dict[str, str]:
    """What decides a trial's result besides our own code: each module's version, or else its source."""
    found = {"Python": "{}.{}".format(*sys.version_info)}
    for name in modules:
        try:
            module = importlib.import_module(name)
        except ImportError:
            found[name] = "absent"
            continue
        version = getattr(sys.modules[name.partition(".")[0]], "__version__", None)
        found[name] = version or hashlib.sha256(Path(str(module.__file__)).read_bytes()).hexdigest()[:12]
    return found


def _run_trial(
    shipped: bytes, modules: list[str], ours: dict[str, str], trial: int, test_rows: np.ndarray
) -> Outcome | str:
    """Runs on a worker. Returns the outcome, or the message of an error."""
    from distributed import get_worker

    for name, version in _environment(modules).items():
        if version != ours[name]:
            return (
                f"the worker at {get_worker().address} has {name} {version}, but this study has {ours[name]}. "
                f"Install requirements.txt there and restart it, {_ELSEWHERE}"
            )
    job = pickle.loads(shipped)
    # Some scikit-learn solvers share one random generator per process, so their trials take turns.
    turn = vars(get_worker()).setdefault("heldout_turn", threading.Lock())
    try:
        with contextlib.nullcontext() if job.built_in else turn:
            return job.run(trial, test_rows)
    except HeldoutError as error:
        return str(error)
