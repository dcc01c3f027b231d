"""Never a stale or half result."""

import os
import re
import shutil
import signal

import psutil
import pytest

from benchmarks.kills import survive_kills
from tests.helpers import edit_params, wait_for
from tests.studies import ROOT, outputs, run


@pytest.fixture
def signs(small_study, tmp_path):
    """Put the stand-in classifiers into the study, and return the folder where Slow leaves its signs."""
    shutil.copy(ROOT / "tests/pipeline/stand_ins.py", small_study / "src")
    (tmp_path / "signs").mkdir()
    return tmp_path / "signs"


@pytest.fixture
def study(small_study):
    return small_study


def is_over(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_after_a_kill_gives_the_undisturbed_bytes(tmp_path):
    lines = list(survive_kills(tmp_path, count=1, classifiers=["gaussian_nb"], trials=3))
    assert [line.endswith("the rerun is identical") for line in lines] == [True]


def test_a_failing_classifier_is_named_and_leaves_no_result(study, signs):
    before = outputs(study)
    edit_params(study, {"classifiers.broken": {"model": "stand_ins.Failing"}})
    said = run(study, "dvc", "repro", "score", check=False)
    assert re.search(r"error: classifiers.broken: stand_ins.Failing failed.*no luck", said)
    assert {name: content for name, content in outputs(study).items() if "stamps" not in name}.items() <= before.items()


@pytest.mark.parametrize("stage", ["download", "prepare", "train gaussian_nb", "score", "report"])
def test_a_disk_that_takes_no_more_leaves_no_partial_file(finished_study, tmp_path, stage):
    study = shutil.copytree(finished_study, tmp_path / "study")
    before = outputs(study)
    failure = run(study, "sh", "-c", f"ulimit -f 4 && exec python -m stages.{stage}", check=False)
    assert "File too large" in failure.splitlines()[-1]
    assert outputs(study) == before


def test_ctrl_c_ends_heldout_run_and_its_stage_with_one_word(study, signs, start):
    edit_params(study, {"classifiers.slow": {"model": "stand_ins.Slow"}, "split.trials": 20})
    command = start(study, "heldout", "run", SIGNS=str(signs))
    wait_for(lambda: list(signs.iterdir()))
    children = psutil.Process(command.pid).children(recursive=True)
    os.killpg(command.pid, signal.SIGINT)
    assert command.wait(60) != 0
    wait_for(lambda: all(map(is_over, children)), seconds=20)
    assert command.log.read_text().endswith("python -m stages.train slow\ninterrupted\n")


def test_ctrl_c_among_a_stages_imports_prints_no_traceback(study):
    (study / "msgspec.py").write_text("raise KeyboardInterrupt")
    for stage in study.glob("stages/*.py"):
        assert run(study, "python", "-m", f"stages.{stage.stem}", check=False) == "interrupted\n"
