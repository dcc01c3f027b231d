"""The layers up to `running` alone, for tests that need no intervals."""

from heldout.core.config import parse_params
from heldout.data.prepare import prepare
from heldout.running.parallel import run_study
from heldout.running.predictor import fit_predictor
from heldout.splitting import draw_trials
from heldout.tasks import TASKS

_SECTIONS = ("classifiers", "regressors", "split", "score")


def prepared(frame, **keys):
    """The table and params of a study of the column `y`, given sections of params.yaml and keys of its dataset."""
    sections = {"split": {"trials": 5}} | {key: keys.pop(key) for key in _SECTIONS if key in keys}
    external = keys.pop("external", None)
    dataset = {"source": "frame", "label": "y", "independent": True} | keys
    dataset |= {} if external is None else {"external": "external frame"}
    params = parse_params({"dataset": "t", "datasets": {"t": dataset}} | sections, TASKS.values())
    options = {"external": external, "other_columns": params.other_columns}
    return prepare(frame, params.data, params.data_key, [params.task], **options)[0], params


def runs_of(frame, **keys):
    table, params = prepared(frame, **keys)
    return run_study(table, params, list(draw_trials(table, params.split)))


def predictor_of(frame, **keys):
    """That of the study's only model."""
    table, params = prepared(frame, **keys)
    [name] = params.models
    return fit_predictor(name, table, params)[0]
