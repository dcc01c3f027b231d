"""Run a DVC stage, after checking the pinned versions and the stage's stamp (see project/tracking/stamps.py)."""

from collections.abc import Callable

from heldout.core.config import Params
from heldout.core.errors import HeldoutError, exit_on_error
from heldout.project import paths
from heldout.project.dvc_files.repair import back_up_lock
from heldout.project.environment.pins import check_pins
from heldout.project.params import load_params
from heldout.project.snapshot import WORKSPACE
from heldout.project.tracking.own_code import make_importable
from heldout.project.tracking.stamps import Stamp, stamp_of


def run(stage: str, main: Callable[[Params], None]) -> None:
    """Call a stage's `main` with the params. `stage` is its name in DVC, such as `split` or `train@forest`."""
    with exit_on_error():
        back_up_lock()
        make_importable()
        params = load_params()
        if stage == "configure":
            main(params)
            return
        stamp = stamp_of(stage, params)
        check_pins(stamp.versions)
        _check_stamp(stage, stamp)
        main(params)
        _check_stamp(stage, stamp_of(stage, load_params()))


def _check_stamp(stage: str, stamp: Stamp) -> None:
    """DVC records the result against the stamp on disk, so that must be what the stage really ran on."""
    if WORKSPACE.read(paths.stamp(stage)) != stamp.as_bytes():
        paths.stamp(stage).unlink(missing_ok=True)  # makes DVC run `configure` again
        raise HeldoutError(f"the params or code of {stage} changed after this run began. Run `dvc repro` again.")
