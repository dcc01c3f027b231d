import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.studies import ENVIRONMENT


@pytest.fixture
def signs(study, tmp_path):
    """Put the stand-in classifiers into the study, and return the folder where Slow leaves its signs."""
    shutil.copy(Path(__file__).with_name("stand_ins.py"), study)
    (tmp_path / "signs").mkdir()
    return tmp_path / "signs"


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
