"""A user's estimator gets the user's data: its columns, labels and groups."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, TargetEncoder
from xgboost import XGBClassifier

from heldout import HeldoutError
from tests.models.helpers import fit, study_of, table_of


def assert_as_without_heldout(estimator, frame, new=None, **options):
    features = frame.drop(columns="label")
    new = features if new is None else new
    theirs, ours = clone(estimator).fit(features, frame.label), study_of(frame, estimator, **options).predictor()
    order = [theirs.classes_.tolist().index(label) for label in ours.classes_]
    assert_allclose(ours.predict_proba(new), theirs.predict_proba(new)[:, order], atol=1e-5)
    assert (ours.predict(new) == theirs.predict(new)).all()


def test_a_text_pipeline_gets_the_text_of_new_rows():
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=300)
    words = ["call", "fast", "wait", "fine", "early", "box", "blue", "door", "sent", "thanks"]
    frame = pd.DataFrame(
        {"note": [" ".join([*rng.choice(words, 9), "refund" * flag]) for flag in label], "label": label}
    )
    pipeline = make_pipeline(make_column_transformer((TfidfVectorizer(), "note")), LogisticRegression())
    assert_as_without_heldout(pipeline, frame[:200], new=frame[200:].drop(columns="label"))


def with_prose(frame):
    rng = np.random.default_rng(0)
    words = ["call", "fast", "wait", "fine", "early", "box", "blue", "door", "sent", "thanks"]
    return frame.assign(note=[" ".join([*rng.choice(words, 9), label]) for label in frame.label])


def test_a_pipeline_that_starts_with_a_vectoriser_gets_its_one_column(clinic):
    frame, pipeline = with_prose(clinic), make_pipeline(TfidfVectorizer(), LogisticRegression())
    ours = study_of(frame, {"model": pipeline, "only": ["note"]}).predictor().predict_proba(frame)
    assert_allclose(ours, clone(pipeline).fit(frame.note, frame.label).predict_proba(frame.note), atol=1e-6)
    with pytest.raises(HeldoutError, match="Name the column under `only`"):
        study_of(frame, pipeline)


@pytest.mark.parametrize(
    "first_step", [StandardScaler(), make_column_transformer((StandardScaler(), ["age"]), remainder="passthrough")]
)
def test_an_estimator_for_numbers_is_fitted_without_the_free_text_and_the_study_says_so(first_step, clinic):
    frame, pipeline = with_prose(clinic[["age", "label"]]), make_pipeline(first_step, LogisticRegression())
    study, theirs = study_of(frame, pipeline), clone(pipeline).fit(frame[["age"]], frame.label)
    assert_allclose(study.predictor().predict_proba(frame), theirs.predict_proba(frame[["age"]]), atol=1e-6)
    assert any("fitted without note" in note for note in study.notes)


def test_a_pipeline_that_needs_the_text_reports_the_column_that_it_could_not_take(clinic):
    columns = make_column_transformer((TfidfVectorizer(), "note"), remainder="passthrough")
    with pytest.raises(HeldoutError, match="could not convert string to float"):
        study_of(with_prose(clinic[["ward", "label"]]), make_pipeline(columns, LogisticRegression()))


def test_a_pipeline_that_names_a_column_that_was_left_out_is_told_to_keep_it(clinic):
    days = pd.to_timedelta(np.random.default_rng(0).integers(400, size=400), unit="D")
    pipeline = make_pipeline(FunctionTransformer(weekday_and_blank), LogisticRegression())
    with pytest.raises(HeldoutError, match=r"do not include 'seen'\. `keep`"):
        study_of(clinic.assign(seen=pd.Timestamp("2020-01-01") + days), pipeline)


def test_a_booster_with_a_transformed_label_takes_strings(clinic):
    frame = clinic.assign(label=np.exp((clinic.ward == "north") + clinic.age / 100))
    regressor = TransformedTargetRegressor(LGBMRegressor(n_estimators=40), func=np.log, inverse_func=np.exp)
    predictor = study_of(frame, regressor, section="regressors").predictor()
    assert_allclose(predictor.predict(frame), frame.label, rtol=0.25)


def weekday_and_blank(frame):
    return np.column_stack([frame.seen.dt.day_of_week, frame.ward == ""])


def test_dates_and_empty_strings_arrive_as_given(clinic):
    days = pd.to_timedelta(np.random.default_rng(0).integers(400, size=400), unit="D")
    frame = clinic.assign(seen=pd.Timestamp("2020-01-01") + days, ward=clinic.ward.replace("north", ""))
    pipeline = make_pipeline(FunctionTransformer(weekday_and_blank), LogisticRegression())
    assert_as_without_heldout(pipeline, frame, keep=["seen"])


@pytest.mark.parametrize("dtype", [object, "category"])
def test_a_selector_finds_the_categories_and_the_object_is_left_unfitted(dtype, clinic):
    def pipeline(categories):
        numbers = make_pipeline(SimpleImputer(), StandardScaler()), ["age", "dose"]
        return make_pipeline(make_column_transformer(numbers, (OneHotEncoder(), categories)), LogisticRegression())

    frame = clinic.astype({"ward": "category" if dtype is object else object})
    mine = pipeline(make_column_selector(dtype_include=dtype))
    ours = study_of(frame, mine).predictor().predict_proba(frame)
    assert_allclose(ours, pipeline(["ward"]).fit(frame, frame.label).predict_proba(frame), atol=1e-6)
    assert not hasattr(mine[-1], "coef_")


@pytest.mark.parametrize(
    ("labels", "estimator"),
    [
        ((1, 2), LogisticRegression(class_weight={1: 10})),
        ((2, 1), LogisticRegression(class_weight={1: 10})),
        (("well", "ill"), GridSearchCV(LogisticRegression(), {"class_weight": [{"ill": 10}]}, cv=2)),
        (("well", "ill"), GaussianNB(priors=[0.9, 0.1])),
    ],
)
def test_an_objects_settings_by_class_mean_the_tables_labels(labels, estimator, clinic):
    frame = clinic[["age"]].assign(label=np.where((clinic.label == "yes") & (clinic.index % 2 == 0), *labels[::-1]))
    assert_as_without_heldout(estimator, frame)


def test_without_such_settings_a_scorer_takes_the_positive_class_as_1(clinic):
    search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, scoring="f1", cv=2, error_score="raise")
    assert study_of(clinic[["age", "label"]], search).leaderboard.roc_auc["mine"] > 0.7


@pytest.mark.parametrize(
    "booster",
    [
        LGBMClassifier(n_estimators=20),
        XGBClassifier(n_estimators=20),
        HistGradientBoostingClassifier(max_iter=20),
        GridSearchCV(LGBMClassifier(n_estimators=20), {"num_leaves": [4]}, cv=2, error_score="raise"),
        CatBoostClassifier(iterations=20),
        CatBoostClassifier(iterations=20, cat_features=["ward"], class_weights={"no": 1, "yes": 2}),
        make_pipeline(CatBoostClassifier(iterations=20, cat_features=["ward"], class_weights=[1, 2])),
    ],
)
def test_a_booster_takes_strings_gaps_dates_and_any_column_name(booster, clinic):
    days = pd.to_timedelta(np.random.default_rng(0).integers(400, size=400), unit="D")
    frame = clinic.assign(ward=clinic.ward.where(clinic.index % 9 > 0), seen=pd.Timestamp("2020-01-01") + days)
    frame = frame.rename(columns={"dose": "dose [mg], a:b"})
    study = study_of(frame, booster, keep=["seen"])
    assert study.leaderboard.roc_auc["mine"] > 0.75
    predictor = study.predictor()
    north, east = (predictor.predict_proba(frame.assign(ward=ward))[:, 1].mean() for ward in ("north", "east"))
    assert north > east + 0.03


class ByAge(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return (X["age"] > 60).astype(int)


@pytest.mark.parametrize("entry", [ByAge(), {"model": f"{__name__}.ByAge", "preprocess": []}])
def test_an_own_class_gets_the_named_columns_and_without_scores_has_no_roc_auc(entry, clinic):
    figures = study_of(clinic, entry, score={"metric": "accuracy"}).leaderboard.loc["mine"]
    assert figures.accuracy > 0.65
    assert np.isnan(figures.roc_auc)


class WithCommonNames(ByAge):
    def __init__(self, steps=3, estimators=3, estimator="tree", cv=3):
        self.steps, self.estimators, self.estimator, self.cv = steps, estimators, estimator, cv

    def fit(self, X, y):
        assert self.cv == 3
        return super().fit(X, y)


def test_an_own_class_may_use_scikit_learns_names_for_other_things(clinic):
    frame = clinic.assign(site=np.arange(400) % 40)
    study = study_of(frame, WithCommonNames(), score={"metric": "accuracy"}, group="site")
    assert study.leaderboard.accuracy["mine"] > 0.65


def test_catboost_with_class_weights_predicts_boolean_labels(clinic):
    frame = clinic[["age"]].assign(label=clinic.label == "yes")
    study = study_of(frame, CatBoostClassifier(iterations=20, class_weights=[1, 1]))
    assert study.leaderboard.accuracy["mine"] > 0.7


def test_a_scikit_learn_class_with_no_steps_still_gets_those_that_it_needs(clinic):
    entry = {"model": "sklearn.naive_bayes.GaussianNB", "preprocess": []}
    assert study_of(clinic, entry).leaderboard.roc_auc["mine"] > 0.7


def test_target_encoding_in_a_pipeline_repeats_itself(clinic):
    pipeline = make_pipeline(make_column_transformer((TargetEncoder(), ["ward"])), LogisticRegression())
    assert study_of(clinic, pipeline).predictions.equals(study_of(clinic, pipeline).predictions)


class Witness(LogisticRegression):
    """Fails if it is asked about a group, or a time, from which it could have learned. Column 0 holds that."""

    def fit(self, X, y):
        self.seen_ = np.asarray(X)[:, 0]
        return super().fit(X, y)

    def decision_function(self, X):
        asked = np.asarray(X)[:, 0]
        assert not np.isin(asked, self.seen_).any()
        assert self.intercept_scaling == 1 or asked.min() > self.seen_.max()
        return super().decision_function(X)


def search(estimator, **options):
    return GridSearchCV(estimator, {}, error_score="raise", **options)


@pytest.mark.parametrize(
    "wrapper",
    [
        search(Witness()),
        search(Witness(), cv=StratifiedKFold(3, shuffle=True)),
        search(Witness(), cv=GroupKFold(3)),
        make_pipeline(StandardScaler(), search(Witness(), cv=3)),
        search(CalibratedClassifierCV(Witness(), cv=2), cv=2),
        StackingClassifier([("witness", Witness())], cv=3),
        TunedThresholdClassifierCV(Witness(), cv=0.3, thresholds=5),
    ],
)
def test_a_wrappers_folds_keep_groups_together(wrapper):
    groups, y = np.arange(200) % 25, np.random.default_rng(0).integers(2, size=200)
    table = table_of(groups[:, None] * 1.0, y, groups=groups)
    fitted = fit(wrapper, table)
    assert np.isfinite(fitted.predictions(table_of(table.values + 25, y).inputs).scores).all()
    with pytest.raises(Exception, match=r"AssertionError|groups"):
        fit(wrapper, table_of(table.values, y))


def test_a_wrappers_folds_keep_time_in_order():
    times, y = np.random.default_rng(0).permutation(200) * 1.0, np.arange(200) % 2
    wrapper = search(Witness(intercept_scaling=2), cv=3)
    assert fit(wrapper, table_of(times[:, None], y, times=times)).model.estimator.n_splits_ == 3
    with pytest.raises(Exception, match="AssertionError"):
        fit(wrapper, table_of(times[:, None], y))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_export_of_a_wrapper_holds_no_rows(clinic, tmp_path):
    frame = clinic[["age", "label"]].assign(site=np.arange(400) % 40)
    predictor = study_of(frame, search(LogisticRegressionCV(Cs=2, cv=2), cv=2), group="site").predictor()
    assert predictor.save(tmp_path / "small.skops") is not None
    assert not hasattr(predictor.fitted.model.estimator.best_estimator_.cv, "table")
