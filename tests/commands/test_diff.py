import contextlib
import json
import re
import shutil

import pandas as pd
import pytest

from heldout import HeldoutError
from heldout.commands.diff import diff
from heldout.project.params import load_params
from stages import download, prepare, score, split, train
from tests.helpers import commit, edit_params, heldout, metrics_of
from tests.studies import changes, make_study, run, verdicts


@pytest.fixture(scope="module")
def experiments(tmp_path_factory):
    """A committed study of NHANES, with the experiments `prior` and `no-glucose`."""
    study = tmp_path_factory.mktemp("nhanes") / "study"
    make_study(study, classifiers=["gaussian_nb", "gaussian_nb_na"], trials=10)
    edit_params(study, {"score.importance": False})
    commit(study)
    run(study, "dvc", "repro", "score")
    commit(study)
    for name, change in [
        ("prior", "classifiers.gaussian_nb.prior=empirical"),
        ("no-glucose", "+classifiers.gaussian_nb.without=[glucose]"),
    ]:
        run(study, "dvc", "exp", "run", "--temp", "--name", name, "-S", change, "score")
    assert run(study, "git", "status", "--porcelain") == ""
    return study


@pytest.fixture
def printed(capsys):
    def printed(study, *revisions, form=None):
        with contextlib.chdir(study):
            diff(list(revisions), form)
        return capsys.readouterr().out

    return printed


def rerun(study):
    """The stages' own code without DVC, for tests of what `diff` makes of their results."""
    with contextlib.chdir(study):
        params = load_params()
        for stage in (download, prepare, split):
            stage.main(params)
        for name in params.models:
            train.main(params, name)
        score.main(params)


def test_the_empirical_prior_is_better_on_nhanes_at_a_cost(experiments, printed):
    found = json.loads(heldout(experiments / "plots", "diff", "HEAD", "prior", "--json"))
    assert verdicts(found) == {"gaussian_nb": "better", "gaussian_nb_na": "unchanged"}
    assert found["params"] == {"classifiers.gaussian_nb.prior": {"old": "uniform", "new": "empirical"}}
    assert (found["warnings"], found["unpaired"]) == ([], None)
    entry = found["classifiers"]["gaussian_nb"]
    assert 0 < entry["low"] < entry["difference"] < entry["high"]
    assert entry["old"] == pytest.approx(metrics_of(experiments, "gaussian_nb")["accuracy"], abs=2e-6)

    sensitivity, text = entry["other_metrics"]["sensitivity"], printed(experiments, "HEAD", "prior")
    assert sensitivity["new"] < sensitivity["old"] - 0.1
    assert "better, but worse on balanced accuracy" in text
    assert re.search(rf"\nsensitivity +{sensitivity['old']:.4f} +{sensitivity['new']:.4f} .* worse\n", text)
    assert "| classifiers.gaussian_nb.prior | uniform | empirical |" in printed(experiments, "HEAD", "prior", form="md")


def test_a_gain_on_another_metric_is_named_beside_a_loss(experiments, printed):
    assert re.search(r"\ngaussian_nb .* worse, but better on balanced accuracy", printed(experiments, "prior", "HEAD"))


def test_several_experiments_get_standings(experiments, printed):
    found = changes(experiments, "HEAD", "prior", "no-glucose", "HEAD~1")
    rows = {(row["revision"], row["model"]): row for row in found["standings"]}
    assert next(iter(rows)) == ("prior", "gaussian_nb")
    assert [revision for revision, model in rows if model == "gaussian_nb_na"] == ["HEAD"]
    assert rows["no-glucose", "gaussian_nb"]["standing"] == rows["HEAD", "gaussian_nb"]["standing"] == "ruled out"
    leader, second = found["standings"][:2]
    assert leader["standing"] in ("best", "contender")
    assert second["gap"] == pytest.approx(leader["score"] - second["score"], abs=2e-6)
    assert found["corrected"] <= leader["score"]
    assert found["params"]["classifiers.gaussian_nb.prior"] == ["uniform", "empirical", "uniform", "uniform"]

    text = printed(experiments, "HEAD", "prior", "no-glucose", "HEAD~1")
    assert "Picking the best of 4 models can flatter it" in text
    assert "HEAD~1 is left out: HEAD~1 has no results" in text


def test_a_revision_that_is_unknown_or_was_never_run_is_named(experiments, printed):
    assert "No verdict: HEAD~1 has no results" in printed(experiments, "HEAD~1", "HEAD")
    assert "No verdict: HEAD~2 has no results" in printed(experiments, "HEAD~2", "HEAD~1")
    with pytest.raises(HeldoutError, match="'no-bmi' is no commit or experiment"):
        changes(experiments, "no-bmi")


@pytest.mark.parametrize(
    ("what", "params", "rows"),
    [("splits", {"split.seed": 1}, None), ("labels", {"datasets.table.positive": 0}, None), ("rows", {}, 700)],
)
def test_trials_that_cannot_be_paired_get_no_verdict(small_study, what, params, rows):
    table = small_study / "data/input/table.csv"
    pd.read_csv(table)[:rows].to_csv(table, index=False)
    edit_params(small_study, params)
    rerun(small_study)
    found = changes(small_study)
    assert f"different {what}" in found["unpaired"]
    assert verdicts(found) == {"gaussian_nb": None}


def test_trials_are_paired_after_columns_were_transformed_or_dropped(small_study):
    table = small_study / "data/input/table.csv"
    pd.read_csv(table).eval("x2 = x2 ** 2").drop(columns="x5").to_csv(table, index=False)
    edit_params(small_study, {"classifiers.svm": {"model": "linear_svm"}})
    rerun(small_study)
    found = changes(small_study)
    assert (found["unpaired"], verdicts(found)["svm"]) == (None, "added")
    entry = found["classifiers"]["gaussian_nb"]
    assert entry["low"] < entry["difference"] < entry["high"]


def test_results_that_are_out_of_date_are_said_to_be(experiments, printed, tmp_path):
    study = shutil.copytree(experiments, tmp_path / "study")
    edit_params(study, {"split.seed": 1})
    assert "The workspace's results are out of date" in printed(study)
    assert set(verdicts(changes(study)).values()) == {None}
    commit(study, "Forget to run")
    [warning] = changes(study, "HEAD~1", "HEAD")["warnings"]
    assert warning.startswith("The results in HEAD are out of date")
