"""What heldout knows of other libraries' estimators: how to copy them, and make them repeatable and quiet."""

from collections.abc import Iterator
from typing import Any

BOOSTERS = ("lightgbm", "xgboost", "catboost")

# Settings that are filled in unless the user gave one of the names, of which the first is used.
_QUIET: dict[str, dict[tuple[str, ...], Any]] = {
    "lightgbm": {("verbose", "verbosity"): -1, ("force_col_wise", "force_row_wise"): True},
    "xgboost": {("verbosity",): 0},
    "catboost": {("verbose", "silent", "logging_level", "verbose_eval"): False, ("allow_writing_files",): False},
}
_THREADS = {"lightgbm": "n_jobs", "xgboost": "n_jobs", "catboost": "thread_count"}
_HISTOGRAM_LEVELS = 250  # HistGradientBoosting has 255 bins
_BOOSTER_LEVELS = 50_000  # as many as a table may have
_HARD_MARGIN = 1e10
_LIBSVM_STEPS = 10**7  # LIBSVM's own limit, which scikit-learn lifts


def library_of(estimator: Any) -> str:
    """The boosting library that an estimator comes or inherits from, or else the package of its class."""
    packages = [kind.__module__.partition(".")[0] for kind in type(estimator).__mro__]
    return next((package for package in packages if package in BOOSTERS), packages[0])


def parts_of(value: Any) -> Iterator[Any]:
    """An estimator, and every estimator and random splitter within it."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from parts_of(item)
    elif isinstance(value, type):
        return
    elif hasattr(value, "get_params"):
        yield value
        yield from parts_of(list(value.get_params(deep=False).values()))
    elif hasattr(value, "get_n_splits") and hasattr(value, "random_state"):
        yield value


def settings_of(part: Any) -> dict[str, Any]:
    """The settings of one of `parts_of`, without those of the estimators within it."""
    return part.get_params(deep=False) if hasattr(part, "get_params") else {}


def is_pipeline(estimator: Any) -> bool:
    from sklearn.pipeline import Pipeline

    return isinstance(estimator, Pipeline)


def step_at(estimator: Any, position: int) -> Any:
    """The estimator that first sees the features (0) or that predicts (-1), within Pipelines and wrappers."""
    if is_pipeline(estimator):
        return step_at(estimator.steps[position][1], position)
    settings = settings_of(estimator)
    inner = settings.get("estimator", settings.get("regressor"))
    return step_at(inner, position) if hasattr(inner, "fit") else estimator


def takes_documents(estimator: Any) -> bool:
    """Whether its first step is one of scikit-learn's text vectorisers."""
    from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

    return isinstance(step_at(estimator, 0), CountVectorizer | HashingVectorizer)


def unfitted_copy(value: Any) -> Any:
    """As scikit-learn's `clone`, which refuses a CatBoost model that has a list or dict among its settings."""
    from sklearn.base import clone

    if all(library_of(part) != "catboost" for part in parts_of(value)):
        return clone(value, safe=False)
    if isinstance(value, list | tuple):
        return type(value)(map(unfitted_copy, value))
    return type(value)(**{key: unfitted_copy(item) for key, item in settings_of(value).items()})


def make_repeatable(estimator: Any, seed: int) -> None:
    """Seed an estimator and all within it, hold them to one thread, and silence them."""
    for number, part in enumerate(parts_of(estimator)):
        part_seed = (seed + number) % 2**31  # two like members of a vote should not be twins
        if hasattr(part, "get_params"):
            part.set_params(**_repeatable_settings(part, part_seed))
        elif part.random_state is None:
            part.random_state = part_seed


def _repeatable_settings(estimator: Any, seed: int) -> dict[str, Any]:
    from sklearn.model_selection import KFold

    library, given = library_of(estimator), settings_of(estimator)
    defaults = dict(_QUIET.get(library, {}))
    if library == "catboost":
        defaults["random_state", "random_seed"] = seed
    elif "random_state" in given:
        defaults["random_state",] = seed
    settings = {names[0]: value for names, value in defaults.items() if all(given.get(n) is None for n in names)}
    if library in _THREADS:
        settings[_THREADS[library]] = 1
    elif given.get("n_jobs") is not None:
        settings["n_jobs"] = 1
    if given.get("random_state") == "deprecated" and isinstance(given.get("cv"), int):
        settings["cv"] = KFold(given["cv"], shuffle=True, random_state=seed)  # TargetEncoder, from scikit-learn 1.9
    if given.get("decision_function_shape") == "ovo":
        settings["decision_function_shape"] = "ovr"  # the same machines, with a score per class and not per pair
    is_hard_margin = "kernel" in given and isinstance(given.get("C"), int | float) and given["C"] >= _HARD_MARGIN
    if is_hard_margin and given.get("max_iter") == -1:
        settings["max_iter"] = _LIBSVM_STEPS  # where the classes overlap, it would never end
    return settings


def category_levels(estimator: Any) -> int | None:
    """How many levels of a category the estimator takes as they are, or None if it needs indicators."""
    given = settings_of(estimator)
    if library_of(estimator) in BOOSTERS:
        return None if given.get("feature_types") or given.get("booster") == "gblinear" else _BOOSTER_LEVELS
    if isinstance(given.get("categorical_features"), str) and given["categorical_features"] == "from_dtype":
        return min(_HISTOGRAM_LEVELS, given.get("max_bins", 255) - 3)
    return None


def declare_categories(estimator: Any, columns: list[str]) -> None:
    """Tell the libraries that do not go by a column's dtype alone, unless the user has."""
    given = settings_of(estimator)
    if columns and library_of(estimator) == "catboost" and given.get("cat_features") is None:
        estimator.set_params(cat_features=tuple(columns))
    elif columns and library_of(estimator) == "xgboost":
        estimator.set_params(enable_categorical=True)


def prediction_options(estimator: Any) -> dict[str, int]:
    """CatBoost predicts on all cores, whatever it was told for fitting."""
    return {"thread_count": 1} if type(estimator).__module__.startswith("catboost") else {}


def weight_argument(estimator: Any) -> str | None:
    """The argument of `fit` that takes row weights, or None if they would not reach the estimator that predicts."""
    from sklearn import get_config
    from sklearn.utils.validation import has_fit_parameter

    if is_pipeline(estimator):
        name, last = estimator.steps[-1]
        inner = weight_argument(last)
        if inner is None or any(hasattr(step, "fit_resample") for _, step in estimator.steps):
            return None
        return inner if get_config()["enable_metadata_routing"] else f"{name}__{inner}"
    given = settings_of(estimator)
    members = given["estimators"] if isinstance(given.get("estimators"), list) else []
    wrapped = [given.get("estimator"), given.get("regressor"), *(m[-1] if isinstance(m, tuple) else m for m in members)]
    arguments = {weight_argument(inner) for inner in wrapped if hasattr(inner, "fit")}
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight" if arguments <= {"sample_weight"} else None
    # A wrapper such as GridSearchCV passes its arguments on to the estimators within it.
    return arguments.pop() if len(arguments) == 1 else None
