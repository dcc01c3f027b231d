"""One core, two cores and a real Dask cluster give the same bytes."""

import json
import os
import shutil
import signal
import socket
from pathlib import Path

import pytest

from tests.helpers import edit_params, wait_for
from tests.studies import outputs, run

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def scheduler(start, tmp_path):
    file = tmp_path / "scheduler.json"
    start(tmp_path, "dask", "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", str(file))
    return json.loads(wait_for(lambda: file.exists() and file.read_text().endswith("}") and file.read_text()))[
        "address"
    ]


def run_stage(study, stage, **options):
    return run(study, "python", "-m", *f"stages.{stage}".split(), **options)


def start_worker(start, folder, address, **variables):
    worker = start(folder, "dask", "worker", address, *LOOPBACK, "--no-nanny", "--nthreads", "2", **variables)
    wait_for(lambda: "Registered to" in worker.log.read_text())
    return worker


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(small_study, start, scheduler, tmp_path):
    study, signs, elsewhere = small_study, tmp_path / "signs", tmp_path / "elsewhere"
    blend = {"model": "stack", "of": [{"model": "boosting", "trees": 5}, "logistic"]}
    edit_params(study, {"classifiers": {"slow": {"model": "stand_ins.Slow"}, "blend": blend}, "split.trials": 8})
    # The workers have a heldout of their own that cannot run, and must not need it.
    (elsewhere / "heldout").mkdir(parents=True)
    (elsewhere / "heldout/__init__.py").write_text("raise RuntimeError('not the code of the study')")
    signs.mkdir()
    for folder in (study, elsewhere):
        shutil.copy(Path(__file__).with_name("stand_ins.py"), folder)
    for stage in ("configure", "split", "train slow", "train blend"):
        run_stage(study, stage, SIGNS=str(tmp_path), LOKY_MAX_CPU_COUNT="1")
    expected = outputs(study)

    workers = [start_worker(start, elsewhere, scheduler, SIGNS=str(signs), PYTHONPATH=str(elsewhere)) for _ in range(2)]
    train = start(study, "python", "-m", "stages.train", "slow", DASK_SCHEDULER_ADDRESS=scheduler)
    wait_for(lambda: train.poll() is not None or all((signs / str(worker.pid)).exists() for worker in workers))
    os.kill(workers[0].pid, signal.SIGKILL)
    assert train.wait(120) == 0, train.log.read_text()
    run_stage(study, "train blend", DASK_SCHEDULER_ADDRESS=scheduler)
    assert outputs(study) == expected

    with (study / "stand_ins.py").open("a") as source:
        source.write("# edited\n")
    run_stage(study, "configure")
    refusal = run_stage(study, "train slow", check=False, DASK_SCHEDULER_ADDRESS=scheduler)
    assert "has stand_ins" in refusal
    assert "but this study has" in refusal


def test_an_unreachable_scheduler_is_a_clear_error(study):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        failure = run_stage(study, "train tuned_nb", check=False, DASK_SCHEDULER_ADDRESS=address)
    assert f"no Dask scheduler answers at {address}" in failure


def test_a_stack_gives_the_same_bytes_from_its_members_memo_on_all_cores_as_alone_on_one(small_study):
    entries = {"trees": {"model": "boosting", "trees": 10}, "blend": {"model": "stack", "of": ["trees", "logistic"]}}
    edit_params(small_study, {"classifiers": entries})
    for stage in ("configure", "train blend", "train trees"):
        run_stage(small_study, stage, LOKY_MAX_CPU_COUNT="1")
    expected = outputs(small_study)
    assert list((small_study / ".dvc/tmp/heldout/memo").iterdir())
    run_stage(small_study, "train blend", LOKY_MAX_CPU_COUNT="2")
    assert outputs(small_study) == expected
