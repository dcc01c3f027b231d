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

from heldout.base.errors import HeldoutError
from heldout.predictor import Predictor, load
from tests.helpers import edit_params, heldout, job_of, read
from tests.studies import ENVIRONMENT, default_params, make_frame, make_study, run

CLASSIFIERS = default_params()["classifiers"] | {
    "logistic": {"model": "sklearn.linear_model.LogisticRegression"},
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
    (study / "new.csv").write_text(content if isinstance(content, str) else content.to_csv(index=False))
    command = [sys.executable, "-m", "heldout", "predict", name, "new.csv"]
    done = subprocess.run(command, cwd=study, env=ENVIRONMENT, capture_output=True, text=True, check=True)
    return pd.read_csv(io.StringIO(done.stdout)), done.stderr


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


def test_a_margin_is_not_called_a_probability(study):
    found, _ = predictions(study, "linear_svm", garden().head(1))
    assert list(found) == ["id", "predicted", "margin"]


def test_faults_are_named(study, tmp_path):
    garden().drop(columns="hi").to_csv(tmp_path / "short.csv")
    assert "has no column 'hi'" in heldout(study, "predict", "kernel_nb", tmp_path / "short.csv", check=False)
    assert "Did you mean 'kernel_nb'" in heldout(study, "predict", "kernel", "x.csv", check=False)
    assert "x.csv: No such file" in heldout(study, "predict", "kernel_nb", "x.csv", check=False)
    assert "ends in .skops" in heldout(study, "export", "kernel_nb", "params.yaml", check=False)


def test_a_table_without_a_header_is_matched_by_position(tmp_path):
    frame = make_frame(60, features=3, classes=3)[["x1", "label", "x2", "x3"]]
    frame.to_csv(tmp_path / "t.data", index=False, header=False)
    heldout(Path.cwd(), "init", tmp_path / "s", "--data", tmp_path / "t.data", "--label", "2")
    whole, unlabelled = (
        predictions(tmp_path / "s", "gaussian_nb", part.to_csv(index=False, header=False))[0]
        for part in (frame, frame.drop(columns="label"))
    )
    assert whole.equals(unlabelled)
    assert (list(whole), len(whole)) == (["predicted"], 60)
    assert (whole.predicted == frame.label).mean() > 0.5


@pytest.mark.parametrize("name", ["tuned_nb", "spline_logistic", "forest"])
def test_an_export_gives_predicts_output_in_a_new_process(study, name):
    expected, _ = predictions(study, name, garden())
    advice = heldout(study, "export", name, "model.skops").splitlines()[-2:]
    loading = f"{advice[0].strip()}; model = {advice[1].strip().removesuffix('.predict(frame)')}"
    using = (
        "new = pd.read_csv('new.csv'); print(json.dumps([[*model.predict(new)], [*model.predict_proba(new)[:, 1]]]))"
    )
    labels, probabilities = json.loads(
        run(study, sys.executable, "-c", f"import json, pandas as pd; {loading}; {using}")
    )
    assert labels == expected.predicted.tolist()
    assert_allclose(probabilities, expected.probability, atol=1e-6)
    assert "model.skops" not in run(study, "git", "status", "--porcelain")


def predictor_for(cells):
    table, _ = read(make_frame(40, features=1).assign(x1=np.resize(cells, 40)))
    job = job_of({"model": "naive_bayes"}, table)
    return Predictor(table.schema, job.fit(job.rows, 0)[0], 0.5)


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
    level, gap = model.predict_proba(pd.read_csv(io.StringIO(content), keep_default_na=False))[:, 1]
    assert level != gap
    with pytest.raises(HeldoutError, match="pass a pandas DataFrame"):
        model.predict(np.zeros((1, 1)))


def test_types_that_are_not_ours_need_trust(tmp_path):
    import skops.io

    skops.io.dump({"call": print}, tmp_path / "other.skops")
    with pytest.raises(HeldoutError, match=r"holds builtins\.print"):
        load(tmp_path / "other.skops")
