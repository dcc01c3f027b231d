"""Fit a model under the same conditions in every process, and leave the process as it was."""

import functools
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

# The warning filters and the number of BLAS threads belong to the whole process. Threads that each save, change and
# restore them would restore each other's changes, so they take turns.
ONE_AT_A_TIME = threading.RLock()

# What differs between runs or machines in a library's text: a time of day, a source file or a memory address.
_PASSING_DETAIL = re.compile(r"\[?\d\d:\d\d:\d\d[.\d]*\]? ?|\S*[/\\]\S+:\d+:? ?| at 0x[0-9a-fA-F]+")


@contextmanager
def isolated() -> Iterator[list[warnings.WarningMessage]]:
    """Record warnings, and hold the libraries that are loaded to one thread, so that sums always run in one order."""
    with ONE_AT_A_TIME, _thread_pools(len(sys.modules)).limit(limits=1), warnings.catch_warnings(record=True) as caught:
        # scikit-learn applies every filter again around each tree of a forest, so one filter is quicker than many.
        warnings.resetwarnings()
        warnings.simplefilter("always")
        yield caught


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """The search for them takes longer than a quick trial, and finds no more until more is imported."""
    return ThreadpoolController()


def first_sentences(caught: list[warnings.WarningMessage]) -> list[str]:
    """The first sentence of each different warning."""
    return sorted({reproducible_text(warning.message).split(". ")[0][:300] for warning in caught})


def reproducible_text(value: object) -> str:
    """A value as one line of text that is the same in every run."""
    return " ".join(_PASSING_DETAIL.sub("", str(value)).split())
