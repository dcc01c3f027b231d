"""The train stages give the same bytes on one core and on a real Dask cluster, and a stack refits on neither."""

import json
import os
import shutil
import signal
import socket
from pathlib import Path

import pytest

from tests.helpers import edit_params, wait_for
from tests.running.stand_ins import fits
from tests.studies import outputs, run

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
MODELS = {"counted": {"model": "stand_ins.Counted"}, "blend": {"model": "stack", "of": ["counted", "naive_bayes"]}}


@pytest.fixture
def scheduler(start, tmp_path):
    file = tmp_path / "scheduler.json"
    start(tmp_path, "dask", "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", str(file))
    description = wait_for(lambda: file.exists() and file.read_text().endswith("}") and file.read_text())
    return json.loads(description)["address"]


def run_stage(study, stage, **options):
    return run(study, "python", "-m", *f"stages.{stage}".split(), **options)


def test_a_cluster_that_loses_a_worker_late_gives_the_same_bytes(small_study, start, scheduler, tmp_path):
    study, here, there, elsewhere = small_study, tmp_path / "here", tmp_path / "there", tmp_path / "elsewhere"
    edit_params(study, {"classifiers": MODELS, "split.trials": 4})
    for folder in (here, there, elsewhere, study / "src"):
        folder.mkdir(exist_ok=True)
    for folder in (study / "src", elsewhere):
        shutil.copy(Path(__file__).with_name("stand_ins.py"), folder)
    run(study, "git", "add", "src")
    for stage in ("configure", "split", "train counted"):
        run_stage(study, stage, SIGNS=str(here), LOKY_MAX_CPU_COUNT="1")
    member_fits = len(fits(here))
    run_stage(study, "train blend", SIGNS=str(here), LOKY_MAX_CPU_COUNT="1")
    assert len(fits(here)) == member_fits
    expected = outputs(study)

    variables = {"SIGNS": str(there), "PYTHONPATH": str(elsewhere), "PAUSE": "0.3"}
    command = ("dask", "worker", scheduler, *LOOPBACK, "--no-nanny", "--nthreads", "1")
    workers = [start(elsewhere, *command, **variables) for _ in range(2)]
    wait_for(lambda: all("Registered to" in worker.log.read_text() for worker in workers))
    train = start(study, "python", "-m", "stages.train", "counted", DASK_SCHEDULER_ADDRESS=scheduler)
    wait_for(lambda: train.poll() is not None or len(fits(there)) > 0.75 * member_fits)
    os.kill(max(set(fits(there)), key=fits(there).count), signal.SIGKILL)
    assert train.wait(120) == 0, train.log.read_text()
    member_fits = len(fits(there))
    run_stage(study, "train blend", DASK_SCHEDULER_ADDRESS=scheduler)
    assert len(fits(there)) == member_fits
    assert outputs(study) == expected

    with (study / "src/stand_ins.py").open("a") as source:
        source.write("# edited\n")
    run_stage(study, "configure")
    refusal = run_stage(study, "train counted", check=False, DASK_SCHEDULER_ADDRESS=scheduler)
    assert "has one version of stand_ins.py, but this study has another" in refusal

    # What the member predicted with its earlier code is not used, and a stack that has to refit gives the same bytes.
    run_stage(study, "train blend", SIGNS=str(tmp_path / "there"), LOKY_MAX_CPU_COUNT="1")
    assert len(fits(there)) > member_fits
    assert outputs(study)["data/trained/blend.parquet"] == expected["data/trained/blend.parquet"]


def test_an_unreachable_scheduler_is_a_clear_error(small_study):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        failure = run_stage(small_study, "train gaussian_nb", check=False, DASK_SCHEDULER_ADDRESS=address)
    assert f"no Dask scheduler answers at {address}" in failure
