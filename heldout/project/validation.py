"""Check params against the models and metrics that they name, before any work starts."""

from heldout.core.config import Params
from heldout.models.catalog import check_entry, with_members


def validate(params: Params) -> None:
    """This is kept out of `heldout.core.config`, because it loads the models' code, which most stages do not need."""
    scoring = params.task.scoring
    scoring.metric(params.score)
    for name, entry in params.models.items():
        where = params.entry_key(name)
        check_entry(entry, params.task, where)
        for member in with_members(entry):
            if member.tune_metric is not None:
                scoring.metric(params.score, member.tune_metric, where=f"{where}.tune_metric")
