"""Worker processes, from a script that has no main guard and defines its own classifier."""

import os
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_info, threadpool_limits

import heldout
from heldout.core.progress import status
from tests.helpers import wait_for
from tests.studies import ROOT, make_frame

needs_two_cores = pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="needs Linux and two cores")

SCRIPT = """
import os, sys, time
from pathlib import Path
import sklearn
from sklearn.tree import ExtraTreeClassifier
import heldout
from tests.studies import make_frame

fate, main = sys.argv[1], os.getpid()
sklearn.set_config(transform_output="pandas")

class Mine(ExtraTreeClassifier):
    def fit(self, X, y):
        assert sklearn.get_config()["transform_output"] == "pandas"
        if os.getpid() != main:
            Path(f"{os.getpid()}.pid").touch()
            time.sleep(600 if fate == "wait" else 0)
            if fate == "die":
                os._exit(1)
        return super().fit(X, y)

def results(cores):
    os.environ["LOKY_MAX_CPU_COUNT"] = cores
    models = {"mine": Mine(), "logistic": {"model": "logistic"}, "stack": {"model": "stack", "of": ["logistic"]}}
    study = heldout.compare(make_frame(100, features=3), "label", classifiers=models, split={"trials": 3})
    return study.predictions.to_csv() + study.importance.to_csv()

try:
    same = results("2") == results("1")
    print("same" if same else "different", "in workers" if list(Path().glob("*.pid")) else "alone")
except (KeyboardInterrupt, heldout.HeldoutError) as error:
    print(type(error).__name__, error)
"""


@pytest.fixture
def launch(start, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    return lambda fate: start(tmp_path, sys.executable, "script.py", fate, PYTHONPATH=str(ROOT))


def output_of(script):
    script.wait(200)
    return [line for line in script.log.read_text().splitlines() if " fits" not in line]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@needs_two_cores
def test_workers_give_what_one_process_gives_under_the_callers_scikit_learn_config(launch):
    assert output_of(launch("live")) == ["same in workers"]


@needs_two_cores
def test_a_worker_that_dies_is_a_short_error(launch):
    [line] = output_of(launch("die"))
    assert line.startswith("HeldoutError a worker process died")


@needs_two_cores
@pytest.mark.parametrize("ending", ["interrupt at the start", "interrupt", "kill"])
def test_workers_end_with_their_parent_and_print_no_traceback(ending, launch, tmp_path):
    script = launch("wait")
    children = psutil.Process(script.pid).children
    if ending == "interrupt at the start":
        wait_for(lambda: any("LokyProcess" in " ".join(child.cmdline()) for child in children()))
    else:
        wait_for(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
    started = children()
    if ending == "kill":
        script.kill()
    else:
        os.killpg(script.pid, signal.SIGINT)
    wait_for(lambda: all(map(has_ended, started)))
    assert "Traceback" not in script.log.read_text()
    if ending != "kill":  # after which loky says that it cleans up
        assert output_of(script) == ["KeyboardInterrupt "]


def test_an_estimator_that_cannot_be_sent_to_a_worker_runs_in_this_process(monkeypatch):
    lock = threading.Lock()

    class Locking(GaussianNB):
        def fit(self, X, y):
            with lock:
                return super().fit(X, y)

    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    models = {"locking": Locking(), "plain": GaussianNB()}
    board = heldout.compare(make_frame(100), "label", classifiers=models, split={"trials": 2}).leaderboard
    assert board.roc_auc["locking"] == board.roc_auc["plain"]


def test_an_error_in_a_worker_arrives_as_it_would_on_one_core(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    with pytest.raises(heldout.HeldoutError, match=r"^classifiers\.bad: GaussianNB failed"):
        heldout.compare(make_frame(100), "label", classifiers={"bad": GaussianNB(priors=[1.0])}, split={"trials": 40})


def test_studies_in_four_threads_leave_the_callers_warnings_and_threads_as_they_were():
    def study(_):
        return heldout.compare(make_frame(100), "label", classifiers={"nb": GaussianNB()}, split={"trials": 5})

    alone = study(0).predictions
    with threadpool_limits(2):
        before = list(warnings.filters), warnings._showwarnmsg_impl, threadpool_info()
        with ThreadPoolExecutor(4) as threads:
            studies = list(threads.map(study, range(8)))
        assert (warnings.filters, warnings._showwarnmsg_impl, threadpool_info()) == before
    assert all(one.predictions.equals(alone) for one in studies)


def test_progress_tells_the_time_left():
    assert status(50, 1050, "fits", seconds=30) == "50 of 1,050 fits, about 10 min left"
