import contextlib
import os
import shutil
import signal
import subprocess

import hypothesis
import pandas as pd
import pytest
from filelock import FileLock

from tests.helpers import commit
from tests.studies import ENVIRONMENT, ROOT, make_study, run

# A shell starts a background job with Ctrl-C ignored, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Starting workers takes longer than most tests' trials. The tests of parallel runs ask for more cores.
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")

hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("quick")


def made_once(tmp_path_factory, name, classifiers, target, trials):
    """A study of the reference table, run and committed, that all of pytest's workers share."""
    shared = tmp_path_factory.getbasetemp()
    folder = (shared.parent if shared.name.startswith("popen-") else shared) / name
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            frame = pd.read_csv(ROOT / "tests/r_reference/table.csv")
            make_study(folder, frame, **classifiers, zero_is_missing=["x3", "x4", "x6", "x8"], trials=trials)
            run(folder, "dvc", "add", "data/input/table.csv")
            run(folder, "dvc", "repro", target)
            commit(folder)
    return folder


@pytest.fixture(scope="session")
def finished_study(tmp_path_factory):
    """With the R study's four classifiers and the report. Tests must not change it."""
    return made_once(tmp_path_factory, "finished", {}, "report", trials=20)


@pytest.fixture
def study(finished_study, tmp_path):
    return shutil.copytree(finished_study, tmp_path / "study")


@pytest.fixture
def small_study(tmp_path_factory, tmp_path):
    """With gaussian_nb alone and three trials, through `score`: the quickest to run again."""
    made = made_once(tmp_path_factory, "small", {"classifiers": ["gaussian_nb"]}, "score", trials=3)
    return shutil.copytree(made, tmp_path / "study")


@pytest.fixture
def start(tmp_path):
    """Start commands in the background, each in a process group of its own that ends with the test."""
    started = []

    def start(folder, *command, **variables):
        log = tmp_path / f"log{len(started)}"
        with log.open("wb") as out:
            process = subprocess.Popen(
                command, cwd=folder, env=ENVIRONMENT | variables, stdout=out, stderr=out, start_new_session=True
            )
        process.log = log
        started.append(process)
        return process

    yield start
    for process in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
