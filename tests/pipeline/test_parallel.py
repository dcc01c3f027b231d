"""One core, two cores and a real Dask cluster give the same bytes."""

import json
import os
import signal
import socket

import pytest

from tests.helpers import edit_params, wait_for
from tests.studies import make_frame, make_study, outputs, run

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def scheduler(start, tmp_path):
    file = tmp_path / "scheduler.json"
    start(tmp_path, "dask", "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", str(file))
    return json.loads(wait_for(lambda: file.exists() and file.read_text().endswith("}") and file.read_text()))[
        "address"
    ]


def start_worker(start, folder, address, **variables):
    worker = start(folder, "dask", "worker", address, *LOOPBACK, "--no-nanny", "--nthreads", "2", **variables)
    wait_for(lambda: "Registered to" in worker.log.read_text())
    return worker


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(study, signs, start, scheduler, tmp_path):
    edit_params(study, {"classifiers.slow": {"model": "stand_ins.Slow"}})
    run(study, "dvc", "repro", "score", SIGNS=str(tmp_path), LOKY_MAX_CPU_COUNT="1")
    expected = outputs(study), (study / "dvc.lock").read_text()

    # The workers have a heldout of their own that cannot run, and must not need it.
    elsewhere = tmp_path / "elsewhere"
    (elsewhere / "heldout").mkdir(parents=True)
    (elsewhere / "heldout/__init__.py").write_text("raise RuntimeError('not the code of the study')")
    (elsewhere / "stand_ins.py").write_bytes((study / "stand_ins.py").read_bytes())
    workers = [start_worker(start, elsewhere, scheduler, SIGNS=str(signs), PYTHONPATH=str(elsewhere)) for _ in range(2)]
    repro = start(study, "dvc", "repro", "-f", "score", DASK_SCHEDULER_ADDRESS=scheduler)
    wait_for(lambda: repro.poll() is not None or all((signs / str(worker.pid)).exists() for worker in workers))
    assert repro.poll() is None, repro.log.read_text()
    os.kill(workers[0].pid, signal.SIGKILL)
    assert repro.wait(120) == 0, repro.log.read_text()
    assert (outputs(study), (study / "dvc.lock").read_text()) == expected

    with (study / "stand_ins.py").open("a") as source:
        source.write("# edited\n")
    refusal = run(study, "python", "-m", "stages.train", "slow", check=False, DASK_SCHEDULER_ADDRESS=scheduler)
    assert "has stand_ins" in refusal
    assert "but this study has" in refusal


def test_an_unreachable_scheduler_is_a_clear_error(study):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        failure = run(study, "python", "-m", "stages.train", "tuned_nb", check=False, DASK_SCHEDULER_ADDRESS=address)
    assert f"no Dask scheduler answers at {address}" in failure


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_one_core_and_two_give_the_same_bytes(tmp_path):
    # A table this large is tuned in worker processes from the first trial.
    tuned = {"model": "naive_bayes", "tune": {"density": ["normal", "kernel"]}, "folds": 2}
    svm = {"model": "linear_svm", "preprocess": ["scale"], "tune": {"C": [1e-3]}}
    make_study(tmp_path / "s", make_frame(100_000, features=40), {"tuned": tuned, "svm": svm}, trials=2)
    run(tmp_path / "s", "dvc", "repro", "score", LOKY_MAX_CPU_COUNT="1")
    expected = outputs(tmp_path / "s")
    for name in ("tuned", "svm"):
        run(tmp_path / "s", "python", "-m", "stages.train", name, LOKY_MAX_CPU_COUNT="2")
    assert outputs(tmp_path / "s") == expected
