"""scikit-learn's configuration for the estimators that heldout builds itself."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def built_in_config() -> Iterator[None]:
    """Override the user's `set_config`: the built-in models need arrays, and their inputs are already checked."""
    from sklearn import config_context

    with config_context(
        transform_output="default", enable_metadata_routing=False, assume_finite=True, skip_parameter_validation=True
    ):
        yield
