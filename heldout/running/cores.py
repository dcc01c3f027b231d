"""Run a job's fits on this machine's cores, in the process pool that joblib and scikit-learn use (loky).

Its workers are fresh interpreters, which is safe on every system and with every library. They do not run the user's
script again, and cloudpickle gives them the classes that a notebook defined. Each job has a pool of its own, because
a worker that was kept for the next job would go on running modules that the user has since edited.
"""

import contextlib
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from multiprocessing import resource_tracker
from typing import Any

import cloudpickle
import psutil
from joblib.externals import loky

from heldout.core.errors import HeldoutError
from heldout.running.job import Fit, Job, Runner

_ONE_CORE = "LOKY_MAX_CPU_COUNT=1"
_worker: dict[str, Any] = {}  # in a worker process: its job


@contextlib.contextmanager
def local_runner(job: Job, fits: int) -> Iterator[Runner]:
    # A daemon, such as a worker of multiprocessing's Pool, may not start processes.
    workers = 1 if multiprocessing.current_process().daemon else min(loky.cpu_count(), fits)
    pickled = _pickled(job) if workers > 1 else None
    if pickled is None:
        yield lambda batch: map(job.run, batch)
        return

    pool = loky.ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(pickled, os.getpid()))
    try:
        yield lambda batch: _results(pool, batch, at_once=2 * workers)
    except loky.BrokenProcessPool:
        raise HeldoutError(
            f"a worker process died, most likely for lack of memory. Free some, or use fewer cores ({_ONE_CORE})."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _results(pool: Executor, fits: list[Fit], at_once: int) -> Iterator[Any]:
    """In the order of the fits.

    loky's shutdown can print a traceback if some calls have not yet entered its queue. So, as in joblib, it gets no
    more at once than that queue holds.
    """
    waiting, futures = deque(fits), deque[Future[Any]]()
    while waiting or futures:
        unfinished = [future for future in futures if not future.done()]
        if futures and futures[0].done():
            yield futures.popleft().result()
        elif waiting and len(unfinished) < at_once:
            with _interrupt_postponed():
                futures.append(pool.submit(_run_in_worker, waiting.popleft()))
                while not (futures[-1].running() or futures[-1].done()):
                    time.sleep(0.001)
        else:
            wait(unfinished, return_when=FIRST_COMPLETED)


def _pickled(job: Job) -> bytearray | None:
    """None if the job cannot leave this process, as when an estimator's code uses an open connection."""
    try:
        return bytearray(cloudpickle.dumps(job))
    except (TypeError, pickle.PicklingError):
        return None


@contextlib.contextmanager
def _interrupt_postponed() -> Iterator[None]:
    """Workers that start in this block inherit a deafness to Ctrl-C, which would make each print a traceback."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # which unblocks the signal, so it must not start along with the workers
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(pickled_job: bytearray, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and ends the workers
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _worker["pickled job"] = pickled_job


def _end_with(parent: int) -> None:
    """End this process when its parent ends, even if that was killed."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)


def _run_in_worker(fit: Fit) -> Any:
    if "job" not in _worker:
        try:
            _worker["job"] = pickle.loads(_worker["pickled job"])
        except (ImportError, AttributeError) as error:
            raise HeldoutError(
                f"a worker process cannot import an estimator's code ({error}). "
                f"Put its module on Python's path, or use one core ({_ONE_CORE})."
            ) from None
        _worker["pickled job"].clear()  # loky keeps it alive, and it is as large as the table
    return _worker["job"].run(fit)
