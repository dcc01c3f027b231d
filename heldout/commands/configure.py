"""The first stage's work: check that dvc.yaml suits the params, pin the packages in use, and stamp the other stages."""

from heldout.core.config import Params
from heldout.core.errors import HeldoutError
from heldout.project import paths
from heldout.project.environment.pins import add_pins, check_pins
from heldout.project.params import load_params
from heldout.project.snapshot import WORKSPACE
from heldout.project.tracking.own_code import packages_in_src
from heldout.project.tracking.stamps import code_of_study, stage_names, stamp_of, write_stamps
from heldout.tasks import TASKS


def check_pipeline(params: Params) -> None:
    """dvc.yaml names the section of models and lists the figures, and both depend on the task."""
    trained = WORKSPACE.read_yaml(paths.PIPELINE).get("stages", {}).get("train", {}).get("foreach")
    for task in TASKS.values():
        if task is not params.task and trained == f"${{{task.models_key}}}":
            raise HeldoutError(
                f"params.yaml lists {params.task.models_key}, but dvc.yaml was written for {task.models_key}. "
                "Run `heldout upgrade`, which rewrites it, and then run the study again."
            )


def pin_packages(params: Params) -> None:
    """Add to requirements.txt the packages that the models, the metric and the code in src/ import."""
    add_pins(code_of_study(params).packages | packages_in_src())


def stamp_stages(params: Params) -> None:
    stamps = {stage: stamp_of(stage, params) for stage in stage_names(params)}
    check_pins({package: version for stamp in stamps.values() for package, version in stamp.versions.items()})
    write_stamps(stamps)
    # DVC reads params.yaml after the stage ends, and would record new values against the old stamps.
    if repr(load_params()) != repr(params):
        raise HeldoutError("params.yaml changed after this run began. Run `dvc repro` again.")
