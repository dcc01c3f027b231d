"""The first stage's work: check the params, pin and watch the code that they name, and stamp the other stages."""

from heldout.core.config import Params
from heldout.core.errors import HeldoutError
from heldout.models.catalog import import_paths
from heldout.project.imports import is_importable
from heldout.project.params import load_params
from heldout.project.pins import add_pins, check_pins
from heldout.project.stamps import code_behind, stage_names, stamp_of, write_stamps
from heldout.project.watching import watch


def track_code(params: Params) -> None:
    """Pin the classifiers' packages, and have DVC watch the user's own modules."""
    code = code_behind(params.models.values())
    for name, classifier in params.models.items():
        if absent := [path for path in import_paths(classifier) if not is_importable(path)]:
            raise HeldoutError(
                f"classifiers.{name}: cannot import {absent[0].partition('.')[0]}. Check the spelling of "
                f"{absent[0]}, install its package, or put the module in this folder and `git add` it."
            )
    watch(code.modules)
    add_pins(sorted(code.packages))


def stamp_stages(params: Params) -> None:
    stamps = {stage: stamp_of(stage, params) for stage in stage_names(params)}
    check_pins({package: version for stamp in stamps.values() for package, version in stamp.versions.items()})
    write_stamps(stamps)
    # DVC reads params.yaml after the stage ends, and would lock new values against the old stamps.
    if repr(load_params()) != repr(params):
        raise HeldoutError("params.yaml changed after this run began. Run `dvc repro` again.")
