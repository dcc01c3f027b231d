"""scikit-learn's configuration for the estimators that heldout builds itself."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def own_config() -> Iterator[None]:
    """The user's `set_config` is meant for their own estimators. Ours want arrays, which we have checked already."""
    from sklearn import config_context

    with config_context(
        transform_output="default", enable_metadata_routing=False, assume_finite=True, skip_parameter_validation=True
    ):
        yield
