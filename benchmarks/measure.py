"""Wall time and peak memory of a command with all of its child processes."""

import contextlib
import statistics
import threading
import time
from typing import NamedTuple

import psutil

from tests.studies import run


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # resident, summed over processes, so shared pages count more than once
    output: str


def measure(folder, *command, **variables):
    peak, finished = 0, threading.Event()

    def watch():
        nonlocal peak
        while not finished.wait(0.1):
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))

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


def median(costs):
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs), "")
