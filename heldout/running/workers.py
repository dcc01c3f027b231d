"""Worker processes for one job's trials.

On Linux they are forks, which start at once with everything imported. Elsewhere a fork is not safe, so they are
fresh interpreters, and this process runs trials itself until they are ready. Neither kind runs the user's script
again, and both know classes that were defined in a notebook.
"""

import contextlib
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from multiprocessing.connection import wait
from typing import Any

import psutil

from heldout.core.errors import HeldoutError

# Runs one task, given its arguments and a function to call after each of its fits.
Work = Callable[..., Any]

_READY, _FIT, _RESULT = "ready", "fit", "result"
_AHEAD = 3  # tasks per worker that may finish before an earlier one has
# Libraries whose own threads do not survive a fork.
_UNFORKABLE = ("torch", "tensorflow", "jax", "polars", "numba")


def can_fork(runs_others_code: bool) -> bool:
    return sys.platform == "linux" and not (runs_others_code and any(name in sys.modules for name in _UNFORKABLE))


def run_in_workers(
    work: Work, tasks: Iterator[tuple], on_fit: Callable[[int], object], count: int, fork: bool
) -> Iterator[Any]:
    """The tasks' results in order. `on_fit` is told the number of the task at each of its fits."""
    numbered = enumerate(tasks)
    with _started(work, count, fork) as pipes:
        due = 0
        while not fork and not wait(pipes, timeout=0):
            if not (task := next(numbered, None)):
                return
            yield work(*task[1], lambda number=due: on_fit(number))
            due += 1
        try:
            yield from _dispatch(pipes, numbered, due, on_fit)
        except _WorkerLost:
            raise HeldoutError(
                "a worker process died, most likely for lack of memory. "
                "Free some, or use fewer cores (LOKY_MAX_CPU_COUNT=1)."
            ) from None


class _WorkerLost(Exception):
    pass


def _dispatch(
    pipes: list[Any], numbered: Iterator[tuple[int, tuple]], due: int, on_fit: Callable[[int], object]
) -> Iterator[Any]:
    idle: list[Any] = []
    running: dict[Any, int] = {}
    results: dict[int, Any] = {}
    pipe: Any
    upcoming = next(numbered, None)
    while upcoming or running:
        for pipe in wait(pipes):
            kind, content = _over_pipe(pipe.recv)
            if kind == _FIT:
                on_fit(running[pipe])
                continue
            if kind == _RESULT:
                results[running.pop(pipe)] = content
            idle.append(pipe)
        finished = []
        while due in results:
            finished.append(results.pop(due))
            due += 1
        while idle and upcoming and upcoming[0] < due + _AHEAD * len(pipes):
            pipe = idle.pop()
            running[pipe] = upcoming[0]
            _over_pipe(pipe.send, upcoming[1])
            upcoming = next(numbered, None)
        for result in finished:
            if isinstance(result, Exception):
                raise result
            yield result


def _over_pipe(call: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return call(*arguments)
    except (EOFError, OSError):
        raise _WorkerLost from None


@contextlib.contextmanager
def _started(work: Work, count: int, fork: bool) -> Iterator[list[Any]]:
    """Pipes to workers, which are killed at the end, however that comes."""
    context: Any
    if fork:
        context, sent = multiprocessing.get_context("fork"), work
    else:
        import cloudpickle

        context, sent = _fresh_context(), cloudpickle.dumps(work)
    pipes, processes = [], []
    try:
        for _ in range(count):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(sent, theirs, os.getpid()))
            process.daemon = True
            with _interrupts_ignored(), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                process.start()
                processes.append(process)
            pipes.append(ours)
            theirs.close()
        yield pipes
    finally:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(process.pid).kill()
        for process in processes:
            process.join()
        for pipe in pipes:
            pipe.close()


def _fresh_context() -> Any:
    """loky's way to start an interpreter, which unlike multiprocessing's does not import the main script."""
    from multiprocessing import resource_tracker

    from joblib.externals.loky import backend
    from joblib.externals.loky.backend.resource_tracker import ensure_running

    if os.name == "posix":
        # Started along with the first worker, these helpers would open it to Ctrl-C again.
        resource_tracker.ensure_running()
        ensure_running()
    return backend.get_context("loky")


@contextlib.contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """A worker started meanwhile is deaf to Ctrl-C from its first moment. Here the interrupt is only put off."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(work: Work | bytes, pipe: Any, parent: int) -> None:
    """A worker's life: it leaves Ctrl-C to its parent, and ends when the parent does, even if that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # It is a daemon only so that its parent never waits for it at exit. A classifier may still start processes.
    multiprocessing.current_process().daemon = False
    gc.freeze()  # a collection would copy every page that a fork shares with its parent
    # The work gets a new thread, since OpenMP would hang in one whose helper threads were lost in the fork.
    thread = threading.Thread(target=_answer, args=(work, pipe), daemon=True)
    thread.start()
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while thread.is_alive() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)


def _answer(work: Work | bytes, pipe: Any) -> None:
    run = pickle.loads(work) if isinstance(work, bytes) else work
    with contextlib.suppress(EOFError, OSError):
        pipe.send((_READY, None))
        while True:
            task = pipe.recv()
            try:
                result = run(*task, lambda: pipe.send((_FIT, None)))
            except Exception as error:
                if not isinstance(error, HeldoutError):
                    error.add_note(traceback.format_exc())
                result = error
            sys.stdout.flush()
            pipe.send((_RESULT, result))
