"""What heldout knows of other libraries' estimators: how to make them repeatable and quiet, and what they take."""

from collections.abc import Iterator
from typing import Any

# Settings that are filled in unless the user gave one of the names, of which the first is used.
_QUIET: dict[str, dict[tuple[str, ...], Any]] = {
    "lightgbm": {("verbose", "verbosity"): -1, ("force_col_wise", "force_row_wise"): True},
    "xgboost": {("verbosity",): 0},
    "catboost": {("verbose", "silent", "logging_level", "verbose_eval"): False, ("allow_writing_files",): False},
}
_THREADS = {"lightgbm": "n_jobs", "xgboost": "n_jobs", "catboost": "thread_count"}
# Where `predict` is known to be the class with the highest probability.
_PLAIN_DECIDERS = (
    "sklearn.ensemble._forest",
    "sklearn.ensemble._gb",
    "sklearn.ensemble._hist_gradient_boosting",
    "sklearn.linear_model._base",
    "sklearn.naive_bayes",
    "sklearn.neural_network",
    "sklearn.tree",
)
_HISTOGRAM_LEVELS = 250  # HistGradientBoosting has 255 bins
_BOOSTER_LEVELS = 10_000
_HARD_MARGIN = 1e10
_LIBSVM_STEPS = 10**7  # LIBSVM's own limit, which scikit-learn lifts


def library_of(estimator: Any) -> str:
    """The boosting library that an estimator comes or inherits from, or else the package of its class."""
    packages = [kind.__module__.partition(".")[0] for kind in type(estimator).__mro__]
    return next((package for package in packages if package in _THREADS), packages[0])


def tame(estimator: Any, seed: int) -> None:
    """Seed an estimator and all within it, hold them to one thread, and silence them."""
    for number, part in enumerate(_parts(estimator)):
        own_seed = (seed + number) % 2**31  # two like members of a vote should not be twins
        if hasattr(part, "get_params"):
            part.set_params(**_tame_settings(part, own_seed))
        elif part.random_state is None:
            part.random_state = own_seed


def _tame_settings(estimator: Any, seed: int) -> dict[str, Any]:
    library, given = library_of(estimator), estimator.get_params(deep=False)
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
    if given.get("decision_function_shape") == "ovo":
        settings["decision_function_shape"] = "ovr"  # the same machines, with a score per class and not per pair
    is_hard_margin = "kernel" in given and isinstance(given.get("C"), int | float) and given["C"] >= _HARD_MARGIN
    if is_hard_margin and given.get("max_iter") == -1:
        settings["max_iter"] = _LIBSVM_STEPS  # where the classes overlap, it would never end
    return settings


def _parts(value: Any) -> Iterator[Any]:
    """An estimator, and every estimator and random splitter within it."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _parts(item)
    elif isinstance(value, type):
        return
    elif hasattr(value, "get_params"):
        yield value
        yield from _parts(list(value.get_params(deep=False).values()))
    elif hasattr(value, "get_n_splits") and hasattr(value, "random_state"):
        yield value


def category_levels(estimator: Any) -> int | None:
    """How many levels of a category the estimator takes as they are, or None if it needs indicators."""
    given = estimator.get_params(deep=False)
    if library_of(estimator) in _THREADS:
        names_its_own = any(given.get(key) is not None for key in ("cat_features", "feature_types"))
        return None if names_its_own or given.get("booster") == "gblinear" else _BOOSTER_LEVELS
    if isinstance(given.get("categorical_features"), str) and given["categorical_features"] == "from_dtype":
        return min(_HISTOGRAM_LEVELS, given.get("max_bins", 255) - 2)
    return None


def declare_categories(estimator: Any, columns: list[str]) -> None:
    """Tell the libraries that do not go by a column's dtype alone."""
    if library_of(estimator) == "catboost":
        estimator.set_params(cat_features=columns)
    elif library_of(estimator) == "xgboost":
        estimator.set_params(enable_categorical=True)


def prediction_options(estimator: Any) -> dict[str, int]:
    """CatBoost predicts on all cores, whatever it was told for fitting."""
    return {"thread_count": 1} if type(estimator).__module__.startswith("catboost") else {}


def decides_by_probability(estimator: Any) -> bool:
    """Whether `predict` would only repeat the work of `predict_proba`."""
    home = getattr(type(estimator).predict, "__module__", "")
    if home == "sklearn.pipeline":
        return decides_by_probability(estimator.steps[-1][1])
    return home.startswith(_PLAIN_DECIDERS)


def category_dtype(estimator: Any) -> str:
    """The dtype to give categories in a DataFrame: that by which the estimator picks its columns, if it does."""
    selectors = [columns for part in _parts(estimator) for *_, columns in getattr(part, "transformers", [])]
    named = str([getattr(selector, key, None) for selector in selectors for key in ("dtype_include", "dtype_exclude")])
    if "categor" in named.lower():
        return "category"
    return "object" if "object" in named or "'O'" in named else "string" if "str" in named else "category"
