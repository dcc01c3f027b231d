import pytest

from heldout.core.config import parse_params
from heldout.core.errors import HeldoutError
from heldout.core.yaml_text import parse_yaml
from heldout.project.validation import validate
from heldout.tasks import TASKS
from tests.studies import ROOT

SHIPPED = (ROOT / "params.yaml").read_text()


def parsed(old, new):
    assert old in SHIPPED
    params = parse_params(parse_yaml(SHIPPED.replace(old, new, 1)), TASKS.values())
    validate(params)
    return params


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("trials:", "trails:", r"split\.trails is not a key.*Did you mean 'trials'"),
        ("trials: 20", "trials: 0", r"split\.trials is 0, but must be auto, or a whole number, 1 or more"),
        ("trials: 20", "trials: true", r"split\.trials is True"),
        ("trials: 20", "trials: 1000000", "limit of 10,000 trials"),
        ("test_fraction: 0.2", "test_fraction: 20", r"split\.test_fraction .* above 0 and below 1"),
        ("threshold: auto", "threshold: .nan", r"score\.threshold is nan"),
        ("stratify: true", "stratify: yes", "must be true or false"),
        ("dataset: nhanes", "dataset: nhane", "Did you mean 'nhanes'"),
        ("    label: diabetes ", "#", r"datasets\.nhanes\.label is missing"),
        ("density: normal", "density: gauss", r"gaussian_nb\.density is 'gauss', but must be normal or kernel"),
        ("density: normal", "densty: normal", "Did you mean 'density'"),
        ("[normal, kernel]", "[normal, kernal]", r"tuned_nb\.tune\.density is 'kernal'"),
        ("folds: 10", "density: normal", "both sets and tunes density"),
        ("C: auto", "C: -1", r"linear_svm\.C is -1"),
        ("C: 3", f"tune: { {key: [*range(6)] for key in 'abcd'} }", "limit of 1,000 tuning candidates"),
        ("model: linear_svm", "model: svm", "an import path such as"),
        ("model: linear_svm", "model: pip.__main__.x", "an import path such as"),
        ("  linear_svm:", "  svm_c0.1:", "named 'svm_c0.1'. Rename it"),
        ("  linear_svm:", "  1:", "named 1. Rename it"),
        ("  linear_svm:", "  Tuned_NB:", "differ only in case"),
        ("metric: accuracy", "metric: auc", "Did you mean 'roc_auc'"),
        ("split:", "split: &a\n  <<: *a", "nests without end"),
        ("split:", "split:\n  <<: 3", "`<<` that is not followed by an alias"),
        (
            "split:",
            "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)) + "split:",
            "fewer aliases",
        ),
        ("  seed: 0", "\tseed: 0", "not valid YAML at line 19"),
    ],
)
def test_a_fault_names_the_key_and_the_fix(old, new, message):
    with pytest.raises(HeldoutError, match=message):
        parsed(old, new)


def test_yaml_is_read_as_dvc_reads_it():
    assert parsed("C: auto", "C: 1e-07").models["linear_svm"].settings == {"C": 1e-7}
    assert parsed("label: diabetes ", "label: 9\n    positive: yes ").data.positive == ("yes",)
    merged = parsed("  kernel_nb:", "  a: &a {model: linear_svm, C: 1}\n  b: {<<: *a, C: 2}\n  kernel_nb:")
    assert (merged.models["b"].model, merged.models["b"].settings) == ("linear_svm", {"C": 2})


@pytest.mark.parametrize(
    "source",
    [
        "https://me:hunter2@x.test/a",
        "https://hunter2@x.test/a",
        "http://me:hunter2/#@x.test",
        "[http://a:hunter2@b]",
        "https://x.test/a?token=hunter2",
        "https://x.test/a?v=1&X-Amz-Signature=hunter2",
        "https://x.test/a?sv=1&sig=hunter2",
        "https://x.test/a?api_key=hunter2",
    ],
)
def test_a_login_in_a_url_is_refused_without_echoing_it(source):
    with pytest.raises(HeldoutError, match="login") as caught:
        parsed("builtin:pima", source)
    assert "hunter2" not in str(caught.value)


def test_other_urls_are_accepted():
    url = "http://localhost:8000/a@b.csv?to=c@d"
    assert parsed("builtin:nhanes", url).data.source == url


def test_tuning_follows_the_studys_metric_unless_it_has_its_own():
    assert parsed("metric: accuracy", "metric: brier").models["tuned_nb"].tune_metric == "brier"
    assert parsed("folds: 10", "tune_metric: roc_auc").models["tuned_nb"].tune_metric == "roc_auc"


def with_models(models, **sections):
    raw = {"dataset": "t", "datasets": {"t": {"source": "t.csv", "label": "y"}}, "classifiers": models}
    return parse_params(raw | sections, TASKS.values())


def test_column_is_a_setting_of_an_entry_that_has_a_model():
    models = with_models({"rule": {"model": "rules.AboveMedian", "column": 1}, "score": {"column": 1}}).models
    assert (models["rule"].column, models["rule"].settings) == (None, {"column": 1})
    assert (models["score"].column, models["score"].settings) == (1, {})


def test_a_stack_takes_the_studys_own_settings_and_metric():
    tuned = {"model": "naive_bayes", "tune": {"prior": ["uniform", "empirical"]}}
    models = {
        "boosting": {"model": "boosting", "learning_rate": 0.02},
        "forest": {"model": "forest", "without": ["age"]},
        "default": {"model": "stack"},
        "inline": {"model": "stack", "of": [tuned]},
    }
    parsed = with_models(models, score={"metric": "brier"}).models
    assert parsed["default"].settings["of"][1:3] == [{"name": "boosting", **models["boosting"]}, "forest"]
    assert parsed["inline"].settings["of"][0]["tune_metric"] == "brier"


@pytest.mark.parametrize(
    ("models", "sections", "message"),
    [
        ({"a": {"column": "risk", "only": ["age"]}}, {}, "nothing is fitted. Remove `only`"),
        ({"a": {"C": 1}}, {}, r"classifiers\.a\.model is missing"),
        ({"a": {"column": "risk"}}, {"regressors": {}}, "both classifiers and regressors"),
        ({"current": {"column": "risk"}}, {"score": {"reference": "curent"}}, "Did you mean 'current'"),
        ({"a": {"column": "risk"}}, {"score": {"costs": {"false_positive": 1}}}, "must be two numbers above 0"),
        (
            {"a": {"column": "risk"}},
            {"datasets": {"t": {"source": "t.csv", "label": "y", "task": "regression"}}},
            "List regressors in their place",
        ),
    ],
)
def test_keys_that_do_not_fit_together_are_refused(models, sections, message):
    with pytest.raises(HeldoutError, match=message):
        with_models(models, **sections)
