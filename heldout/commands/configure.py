"""The first stage's work: check the params, pin and watch the code that they name, and stamp the other stages."""

from pathlib import Path

from heldout.base.errors import HeldoutError, listing
from heldout.config import Params
from heldout.models.catalog import import_paths
from heldout.store.imports import is_importable
from heldout.store.params import load_params
from heldout.store.pins import add_pins, check_pins
from heldout.store.stamps import code_behind, stage_names, stamp_of, write_stamps
from heldout.store.watching import watch, watched


def track_code(params: Params) -> None:
    """Pin the classifiers' packages, and have DVC watch the user's own modules."""
    gone = [name for name in watched() if not Path(name).exists()]
    code = code_behind(params.classifiers.values())
    watch(code.modules)
    for name, classifier in params.classifiers.items():
        if absent := [path for path in import_paths(classifier) if not is_importable(path)]:
            raise HeldoutError(
                f"classifiers.{name}: cannot import {absent[0].partition('.')[0]}. Check the spelling of "
                f"{absent[0]}, install its package, or put the module in this folder."
            )
    if gone:
        raise HeldoutError(f"DVC was still watching {listing(gone)}, and no longer is. Run `dvc repro` again.")
    add_pins(sorted(code.packages))


def stamp_stages(params: Params) -> None:
    stamps = {stage: stamp_of(stage, params) for stage in stage_names(params)}
    check_pins({package: version for stamp in stamps.values() for package, version in stamp.versions.items()})
    write_stamps(stamps)
    # DVC reads params.yaml after the stage ends, and would lock new values against the old stamps.
    if repr(load_params()) != repr(params):
        raise HeldoutError("params.yaml changed after this run began. Run `dvc repro` again.")
