"""Time commands, start-up included, and watch the memory of their processes."""

import contextlib
import os
import statistics
import threading
import time
from typing import NamedTuple

import psutil

from tests.studies import run

HEADER = ["Work", "heldout", "Peer", "Its time", "Ratio", "Peak MB of a process, ours / its"]
# Two studies that draw different splits still differ: a mean of 20 trials on 768 rows moves by about 0.007.
AGREEMENT = 0.03


class Cost(NamedTuple):
    seconds: float  # wall time
    megabytes: float  # the largest resident memory of any one process, sampled ten times a second
    output: str


def measure(folder, *command, **variables):
    """Run a command on every core, unless LOKY_MAX_CPU_COUNT is set."""
    variables.setdefault("LOKY_MAX_CPU_COUNT", os.environ.get("LOKY_MAX_CPU_COUNT", str(os.cpu_count())))
    peak, finished = 0, threading.Event()

    def watch():
        nonlocal peak
        while not finished.wait(0.1):
            for child in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    peak = max(peak, child.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    try:
        output = run(folder, *command, **variables)
        seconds = time.perf_counter() - start
    finally:
        finished.set()
        watcher.join()
    return Cost(seconds, peak / 1e6, output)


def in_turn(*jobs, rounds=3):
    """The median cost of each job, a function that measures. They take turns, so that a slow moment hits all alike."""
    by_round = [[job() for job in jobs] for _ in range(rounds)]
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs), costs[-1].output)
        for costs in zip(*by_round, strict=True)
    ]


def row(work, ours, peer_name="", peer=None):
    """A row under HEADER. A ratio above 1 means that heldout is quicker."""
    if peer is None:
        return [work, f"{ours.seconds:.1f} s", peer_name, "", "", f"{ours.megabytes:.0f}"]
    times = f"{ours.seconds:.1f} s", peer_name, f"{peer.seconds:.1f} s"
    return [work, *times, f"{peer.seconds / ours.seconds:.2f}x", f"{ours.megabytes:.0f} / {peer.megabytes:.0f}"]


def check_agreement(name, ours, theirs):
    """A time means nothing if the two sides did different work."""
    if abs(ours - theirs) > AGREEMENT:
        raise AssertionError(f"{name} scores {ours} in heldout and {theirs} in its peer")


def compare_script(params):
    """Python code that runs a study's params through `compare`."""
    options = params["datasets"][params["dataset"]] | {key: params[key] for key in ("classifiers", "split", "score")}
    source = options.pop("source")
    return f"import heldout; print(heldout.compare({source!r}, **{options!r}))"
