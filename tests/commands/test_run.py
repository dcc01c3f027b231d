"""`heldout run`, and what it mends."""

import fcntl
import os

import heldout as library
from heldout.project.dvc_files.repair import back_up_lock, repair
from tests.helpers import edit_params, heldout, stages_run
from tests.studies import run


def test_it_needs_no_active_environment_and_passes_options_on(small_study):
    said = heldout(small_study / "plots", "run", "--force", "--single-item", "split", PATH=os.defpath)
    assert stages_run(said) == ["split"]
    assert heldout(small_study, "--version") == f"heldout {library.__version__}\n"


def test_torn_files_are_mended_and_no_result_is_lost(small_study):
    lock = small_study / "dvc.lock"
    whole = lock.read_bytes()
    run(small_study, "git", "rm", "--cached", "dvc.lock")
    lock.write_bytes(b"")
    (small_study / ".dvc/tmp/rwlock").write_text('{"read": {')
    said = heldout(small_study, "run", "score")
    assert "Mended dvc.lock" in said
    assert stages_run(said) == ["score"]  # the one that DVC was recording
    assert lock.read_bytes() == whole


def test_a_lock_cut_anywhere_before_its_last_stage_is_restored(small_study, monkeypatch):
    monkeypatch.chdir(small_study)
    lock = small_study / "dvc.lock"
    whole = lock.read_bytes()
    back_up_lock()
    assert repair() == []
    line_ends = [index + 1 for index, byte in enumerate(whole[: whole.index(b"  score:")]) if byte == 10]
    for cut in [0, 5, 333, *line_ends]:
        lock.write_bytes(whole[:cut])
        assert (repair(), lock.read_bytes()) == (["dvc.lock"], whole)


def test_the_lock_of_a_live_run_is_never_touched(small_study):
    (small_study / "dvc.lock").write_bytes(b"")
    with (small_study / ".dvc/tmp/lock").open("a+") as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # as DVC does while it writes
        assert "another DVC command is at work" in heldout(small_study, "run", check=False)
    assert (small_study / "dvc.lock").read_bytes() == b""


def test_a_name_that_dvc_stumbles_over_is_named_first(small_study):
    edit_params(small_study, {"classifiers.a@b": {"model": "linear_svm"}})
    assert "named 'a@b'. Rename it" in heldout(small_study, "run", check=False)


def test_a_date_without_quotes_does_not_stop_dvc(small_study):
    params = small_study / "params.yaml"
    marked = params.read_text().replace("    label: label\n", "    label: label\n    missing_markers: [{}]  # kept\n")
    params.write_text(marked.format("1900-01-01, -9"))
    assert stages_run(heldout(small_study, "run", "prepare")) == ["configure", "prepare"]
    assert params.read_text() == marked.format('"1900-01-01", -9')
