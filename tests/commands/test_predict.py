import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from heldout import HeldoutError, compare
from heldout.commands.predict import export, predictions_csv
from heldout.data.new_rows import read_new_rows
from heldout.data.readers.frame import read_frame
from heldout.predictor import load
from tests.helpers import edit_params, heldout
from tests.studies import ENVIRONMENT, default_params, make_frame, make_study, run

CLASSIFIERS = default_params()["classifiers"] | {
    "logistic": {"model": "sklearn.linear_model.LogisticRegression"},
    "chatty": {"model": "sklearn.svm.SVC", "verbose": True},
    "forest": {"model": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 5},
}


def garden():
    frame = make_frame(120, features=2).set_axis(["lo", "hi", "label"], axis=1)
    frame.loc[::9, "lo"] = 0
    frame["tree"] = np.where((frame.label == 1) ^ (frame.index % 4 == 0), "oak", "elm")
    return frame.assign(id=[f"P{i}" for i in range(120)], label=frame.label.map({0: "well", 1: "Sick"}))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("garden") / "study"
    make_study(folder, garden(), CLASSIFIERS, zero_is_missing=["lo"])
    edit_params(folder, {"score.threshold": 0.4})
    return folder


def predictions(study, name, content):
    """The rows that `heldout predict` prints, and its notes."""
    (study / "new.csv").write_text(content if isinstance(content, str) else content.to_csv(index=False))
    with contextlib.chdir(study), contextlib.redirect_stderr(io.StringIO()) as notes:
        return pd.read_csv(io.StringIO(predictions_csv(name, Path("new.csv")))), notes.getvalue()


def test_predictions_are_scikit_learns_on_all_rows(study):
    frame = garden()
    numbers = make_pipeline(SimpleImputer(missing_values=0, strategy="median"), StandardScaler())
    X = np.column_stack([numbers.fit_transform(frame[["lo", "hi"]]), pd.get_dummies(frame.tree)])
    expected = LogisticRegression().fit(X, frame.label == "Sick").predict_proba(X)[:, 1]
    shuffled = frame[["tree", "hi", "id", "lo"]].rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",")
    found, _ = predictions(study, "logistic", shuffled)
    assert list(found) == ["ID", "predicted", "probability"]
    assert found.ID.tolist() == frame.id.tolist()
    assert_allclose(found.probability, expected, atol=2e-6)
    assert found.predicted.tolist() == np.where(expected > 0.4, "Sick", "well").tolist()


@pytest.mark.parametrize("name", ["kernel_nb", "logistic"])
def test_an_unseen_level_is_missing_and_every_row_gets_an_answer(study, name):
    found, said = predictions(study, name, "id,lo,hi,tree\n=1+1,0,70,yew\n,,,\n007,,70,\n4,,70,OAK\n")
    assert found.id.fillna("").tolist() == ["'=1+1", "", "007", "4"]
    assert found.probability[0] == found.probability[2] < found.probability[3]
    assert "never saw 'yew' in tree" in said
    assert "No feature has a value in 1 of 4 rows, first in data row 2" in said


BROKEN = {
    "hi is empty": lambda frame: frame.assign(hi=np.nan),
    "tree is empty, or has only unknown levels": lambda frame: frame.assign(tree="yew"),
    "hi is about 1,000 times larger": lambda frame: frame.assign(hi=frame.hi * 1000),
    "hi is about 900 times smaller": lambda frame: frame.assign(hi=frame.hi / 1000).head(1),
    "hi is far outside the study's range in 1 of": lambda frame: frame.assign(hi=frame.hi * np.append(1000, [1] * 119)),
}


@pytest.mark.parametrize("named", BROKEN)
def test_an_exported_model_names_a_broken_column(named, tmp_path):
    compare(garden(), "label", classifiers={"nb": {"model": "naive_bayes"}}).predictor().save(tmp_path / "nb.skops")
    with pytest.warns(UserWarning, match=named):
        load(tmp_path / "nb.skops").predict(BROKEN[named](garden()))


def test_only_the_csv_reaches_standard_output_and_broken_columns_are_named(study):
    garden().assign(lo=np.nan, hi=garden().hi * 1000).to_csv(study / "new.csv", index=False)
    command = [sys.executable, "-m", "heldout", "predict", "chatty", "new.csv"]
    done = subprocess.run(command, cwd=study, env=ENVIRONMENT, capture_output=True, text=True, check=True)
    found, said = pd.read_csv(io.StringIO(done.stdout)), done.stderr
    assert (list(found), len(found)) == (["id", "predicted", "margin"], 120)
    assert "predictions of chatty" in said
    assert all(words in said for words in ("[LibSVM]", "optimization finished", "lo is empty", "hi is about 1,000"))


def test_dates_and_ticks_are_read_as_in_the_study():
    model = predictor_for([f"{day}/02/2024" for day in range(5, 25)])
    day_first, unambiguous = (model.predict_proba(pd.DataFrame({"x1": [day]})) for day in ("06/02/2024", "2024-02-06"))
    assert_allclose(day_first, unambiguous)
    model = predictor_for(["tea", "", ""])
    assert read_new_rows(read_frame(pd.DataFrame({"x1": ["Tea", None]})), model.schema).values.tolist() == [[1], [0]]


def test_a_margin_is_not_called_a_probability(study):
    found, _ = predictions(study, "linear_svm", garden().head(1))
    assert list(found) == ["id", "predicted", "margin"]


def test_faults_are_named(study, monkeypatch):
    monkeypatch.chdir(study)
    garden().drop(columns="hi").to_csv("short.csv")
    for command, name, file, message in [
        (predictions_csv, "kernel_nb", "short.csv", "has no column 'hi'"),
        (predictions_csv, "kernel", "x.csv", "Did you mean 'kernel_nb'"),
        (predictions_csv, "kernel_nb", "x.csv", "x.csv: No such file"),
        (predictions_csv, None, "short.csv", "name a classifier.*no results"),
        (export, "kernel_nb", "params.yaml", "ends in .skops"),
    ]:
        with pytest.raises(HeldoutError, match=message):
            command(name, Path(file))


def test_a_table_without_a_header_is_matched_by_position(tmp_path):
    frame = make_frame(60, features=3, classes=3)[["x1", "label", "x2", "x3"]]
    frame.to_csv(tmp_path / "t.data", index=False, header=False)
    heldout(Path.cwd(), "init", tmp_path / "s", "--data", tmp_path / "t.data", "--label", "2")
    whole, unlabelled = (
        predictions(tmp_path / "s", "logistic", part.to_csv(index=False, header=False))[0]
        for part in (frame, frame.drop(columns="label"))
    )
    assert whole.equals(unlabelled)
    assert (list(whole), len(whole)) == (["predicted"], 60)
    assert (whole.predicted == frame.label).mean() > 0.5


def test_exports_give_predicts_output_in_a_new_process(study, monkeypatch, capsys):
    monkeypatch.chdir(study)
    script, expected = ["import json, pandas as pd; new = pd.read_csv('new.csv')"], []
    for name in ["tuned_nb", "spline_logistic", "forest"]:
        expected.append(predictions(study, name, garden())[0])
        export(name, Path(f"{name}.skops"))
        importing, loading = (line.strip() for line in capsys.readouterr().out.splitlines()[-2:])
        script += [importing, f"model = {loading.removesuffix('.predict(frame)')}"]
        script += ["print(json.dumps([[*model.predict(new)], [*model.predict_proba(new)[:, 1]]]))"]
    printed = run(study, sys.executable, "-c", "\n".join(script)).splitlines()
    for (labels, probabilities), rows in zip(map(json.loads, printed), expected, strict=True):
        assert labels == rows.predicted.tolist()
        assert_allclose(probabilities, rows.probability, atol=1e-6)
    assert ".skops" not in run(study, "git", "status", "--porcelain")


def predictor_for(cells):
    frame = make_frame(40, features=2).assign(x1=np.resize(cells, 40))
    return compare(frame, "label", classifiers={"nb": {"model": "naive_bayes"}}, keep=["x1"], drop=["x2"]).predictor()


@pytest.mark.parametrize(
    ("trained", "same", "other"),
    [("{} kg", "{}", "{} lb"), ("{}%", "{} %", "{}"), ("{}", "{}.0", "{}%"), ("${}", "{}", "€{}")],
)
def test_new_rows_must_be_in_the_studys_unit(trained, same, other):
    model = predictor_for([trained.format(i) for i in range(20)])
    ours, alike, unlike = (pd.DataFrame({"x1": [spelling.format(7)]}) for spelling in (trained, same, other))
    assert_allclose(model.predict_proba(alike), model.predict_proba(ours))
    with pytest.raises(HeldoutError, match="Write it the same way"):
        model.predict(unlike)


def test_a_level_that_pandas_read_as_nan_is_not_taken_for_a_gap():
    model, content = predictor_for(["None", "Severe"]), "x1,other\nNone,1\n,1\n"
    with pytest.raises(HeldoutError, match="keep_default_na=False"):
        model.predict(pd.read_csv(io.StringIO(content)))
    with pytest.warns(UserWarning, match="No feature has a value in 1 of 2 rows"):
        level, gap = model.predict_proba(pd.read_csv(io.StringIO(content), keep_default_na=False))[:, 1]
    assert level != gap


def test_types_that_are_not_ours_need_trust(tmp_path):
    import skops.io

    skops.io.dump({"call": print}, tmp_path / "other.skops")
    with pytest.raises(HeldoutError, match=r"holds builtins\.print"):
        load(tmp_path / "other.skops")
