"""Worker processes of both kinds, from a script that has no main guard and defines its own classifier."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from heldout.core.progress import status
from heldout.running.workers import run_in_workers
from heldout.splitting import draw_trials
from tests.helpers import job_of, table_of, wait_for
from tests.studies import ENVIRONMENT, ROOT, make_table

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks and sends signals")

SCRIPT = """
import os, sys, time
from pathlib import Path
import joblib
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import ExtraTreeClassifier
import heldout
from heldout.running import workers
from tests.studies import make_frame

kind, fate = sys.argv[1:]
workers.can_fork = lambda _: kind == "fork"
frame, main = make_frame(200), os.getpid()
HistGradientBoostingClassifier(max_iter=2).fit(frame, frame.label)  # starts OpenMP's threads

def signs():
    return list(Path().glob("*.pid"))

class Mine(ExtraTreeClassifier):
    def fit(self, X, y):
        if os.getpid() == main:
            time.sleep(0 if signs() else 0.5)
        else:
            Path(f"{os.getpid()}.pid").touch()
            time.sleep(600 if fate == "wait" else 0)
            if fate == "die":
                os._exit(1)
        return super().fit(X, y)

def predictions(cores):
    joblib.cpu_count = lambda: cores
    return heldout.compare(frame, "label", classifiers={"mine": Mine()}, split={"trials": 60}).predictions

try:
    same = predictions(2).equals(predictions(1))
    print("same" if same else "different", "in workers" if signs() else "alone")
except (KeyboardInterrupt, heldout.HeldoutError) as error:
    print(type(error).__name__, error)
"""


@pytest.fixture
def launch(tmp_path):
    started = []

    def start(kind, fate):
        (tmp_path / "script.py").write_text(SCRIPT)
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        environment = ENVIRONMENT | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "2"}
        started.append(
            subprocess.Popen([sys.executable, "script.py", kind, fate], cwd=tmp_path, env=environment, **options)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def said_by(script):
    return [line for line in script.communicate(timeout=200)[0].splitlines() if " fits" not in line]


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("kind", ["fork", "fresh"])
def test_workers_give_what_one_process_gives(kind, launch):
    assert said_by(launch(kind, "live")) == ["same in workers"]


def test_a_worker_that_dies_is_a_short_error(launch):
    assert said_by(launch("fork", "die"))[0].startswith("HeldoutError classifiers.mine: a worker")


@pytest.mark.parametrize(("kind", "ending"), [("fork", "interrupt"), ("fresh", "interrupt"), ("fork", "kill")])
def test_workers_end_with_their_parent_and_say_nothing(kind, ending, launch, tmp_path):
    script = launch(kind, "wait")
    wait_for(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
    if ending == "interrupt":
        os.killpg(script.pid, signal.SIGINT)
    else:
        script.kill()
    assert said_by(script) == (["KeyboardInterrupt "] if ending == "interrupt" else [])
    assert wait_for(lambda: all(has_ended(int(sign.stem)) for sign in tmp_path.glob("*.pid")))


def test_every_fit_of_a_grid_is_counted_as_it_ends():
    table = table_of(*make_table(100))
    job, fits = job_of({"model": "linear_svm", "tune": {"C": [0.1, 1, 10]}, "folds": 4}, table), []
    trials = list(enumerate(draw_trials(table, job.split)))[:3]
    assert len(list(run_in_workers(job.run, iter(trials), fits.append, 2, fork=True))) == 3
    assert job.fits_per_trial == 3 * 4 + 1
    assert sorted(fits) == [0] * 13 + [1] * 13 + [2] * 13


def test_progress_tells_the_time_left():
    assert status(50, 1050, "fits", seconds=30) == "50 of 1,050 fits, about 10 min left"
