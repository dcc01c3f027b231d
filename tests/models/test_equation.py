import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, PolynomialFeatures

from heldout.models.equation import equation_of
from tests.helpers import read
from tests.models.helpers import fit, record_of, study_of

NAMES = ["(intercept)", "age", "dose", "ward = north", "ward = south"]
THEIR_NAMES = ["Intercept", "age", "dose", "ward[T.north]", "ward[T.south]"]


def terms_of(frame, model, keys=None, **dataset):
    table = read(frame, independent=True, **dataset)[0]
    equation = equation_of(fit(model, table, **keys or {}), table)
    return None if equation is None else pd.DataFrame(equation.terms).set_index("name")


def pipeline(*steps):
    numbers = make_pipeline(SimpleImputer(), MinMaxScaler(), *steps), ["age", "dose"]
    return make_pipeline(make_column_transformer(numbers, (OneHotEncoder(), ["ward"])), LogisticRegression())


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("model", ["logistic", "linear"])
def test_coefficients_and_their_intervals_agree_with_statsmodels(model, is_weighted, clinic):
    frame = clinic.dropna().assign(label=lambda frame: 1 * (frame.label == "yes"))
    weights = np.random.default_rng(0).gamma(2, 1, len(frame)) if is_weighted else np.ones(len(frame))
    formula = "label ~ age + dose + ward"
    if model == "linear":
        frame["label"] = 1000 * frame.label + frame.age**2
        theirs = smf.wls(formula, frame, weights=weights).fit(cov_type="HC3")
    else:
        glm = smf.glm(formula, frame, family=sm.families.Binomial(), var_weights=weights)
        theirs = glm.fit(cov_type="HC0" if is_weighted else "nonrobust")
    ours = terms_of(frame.assign(w=weights), model, weight="w") if is_weighted else terms_of(frame, model)
    assert ours.index.tolist() == NAMES
    expected = np.column_stack([theirs.params, theirs.conf_int()])[theirs.params.index.get_indexer(THEIR_NAMES)]
    errors = (ours[["coefficient", "low", "high"]] - expected).div(theirs.bse[THEIR_NAMES].to_numpy(), axis=0)
    assert errors.abs().max(axis=None) < 0.01  # of a standard error


@pytest.mark.parametrize("model", ["logistic", "linear_svm", "sklearn.linear_model.RidgeClassifier", pipeline()])
def test_the_equation_gives_the_models_own_scores_for_rows_with_gaps_too(model, clinic):
    frame = clinic.assign(ward=clinic.ward.where(clinic.index % 7 > 0))
    table = read(frame, independent=True, positive="yes")[0]
    fitted = fit(model, table)
    b = {term.name: term.coefficient for term in equation_of(fitted, table).terms}
    by_hand = b["(intercept)"] + b["age"] * frame.age + (b["dose"] * frame.dose).fillna(b["dose is missing"])
    by_hand += frame.ward.map({"east": 0, "north": b["ward = north"], "south": b["ward = south"]}).fillna(
        b["ward is missing"]
    )
    assert_allclose(by_hand, fitted.predictions(table.inputs).scores[:, 0], atol=1e-5)


def test_each_later_class_has_an_equation_against_the_first(clinic):
    frame = clinic.dropna().drop(columns="label").rename(columns={"ward": "label"})
    theirs = sm.MNLogit(frame.label.factorize(sort=True)[0], sm.add_constant(frame[["age", "dose"]])).fit(disp=False)
    ours = terms_of(frame, "logistic")
    assert ours.outcome.unique().tolist() == ["log odds of north against east", "log odds of south against east"]
    assert_allclose(ours.coefficient, theirs.params.T.to_numpy().ravel(), rtol=2e-3)


@pytest.mark.parametrize("model", [pipeline(PolynomialFeatures()), "naive_bayes"])
def test_a_model_that_is_not_linear_in_the_columns_has_no_equation(model, clinic):
    assert terms_of(clinic, model) is None


def test_a_penalty_or_dependent_rows_leave_no_intervals(clinic):
    assert terms_of(clinic, "logistic", {"C": 0.1}).low.isna().all()
    assert terms_of(clinic.assign(patient=np.arange(400) // 2), "logistic", group="patient").low.isna().all()


@pytest.mark.parametrize(
    "entry",
    [
        {"model": "logistic"},
        {"model": "linear_svm"},
        {"model": "naive_bayes"},
        {"model": "naive_bayes", "density": "kernel"},
        {"model": "sklearn.linear_model.RidgeClassifier"},
    ],
)
def test_nothing_that_is_recorded_rests_on_fewer_than_ten_rows(entry, clinic):
    frame = clinic.assign(seldom=np.where(np.arange(400) < 9, np.arange(400.0) ** 2, np.nan))
    frame.loc[100:108, "ward"] = "annex"
    frame["flag"] = 1 * ((frame.label == "no") & (frame.index % 2 == 0))
    frame.loc[frame.query("label == 'no'").index[-60:], "ward"] = "hospice"
    frame.loc[frame.query("label == 'yes'").index[-9:], ["flag", "ward"]] = 1, "hospice"
    frame.loc[5:13, "label"] = "unsure"
    record = record_of(study_of(frame, entry))
    shown = f"{record.learned} {record.equation}"
    assert "age" in shown
    assert not [word for word in ("annex", "unsure", "seldom", "flag", "hospice", "prior") if word in shown]


def test_a_regressions_equation_hides_a_flag_or_level_of_a_few_rows(clinic):
    frame = clinic.assign(label=clinic.age**2, flag=1 * (clinic.index < 3))
    frame.loc[100:108, "ward"] = "annex"
    equation = record_of(study_of(frame, {"model": "linear"}, section="regressors")).equation
    assert [term.name for term in equation.terms] == [*NAMES[:3], "dose is missing", *NAMES[3:]]
    assert equation.terms_left_out == 2
