"""How every stage runs: under the pinned versions, and on the params and code that its stamp records."""

import gc
import os
from collections.abc import Callable

from heldout.core.config import Params
from heldout.core.errors import HeldoutError, exit_on_error
from heldout.project import paths
from heldout.project.mending import keep_lock
from heldout.project.params import load_params
from heldout.project.pins import check_pins
from heldout.project.stamps import Stamp, stamp_of

# A stage imports numpy after this. Its sums run on one thread anyway, so OpenBLAS need not start others.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def run(stage: str, main: Callable[[Params], None]) -> None:
    """`stage` is its name in DVC, such as `split` or `train@forest`."""
    with exit_on_error():
        keep_lock()
        params = load_params()
        if stage == "configure":
            main(params)
        else:
            stamp = stamp_of(stage, params)
            check_pins(stamp.versions)
            _check_stamp(stage, stamp)
            main(params)
            _check_stamp(stage, stamp_of(stage, load_params()))
    gc.freeze()  # spares the exit a last search for garbage, a tenth of a small stage's time


def _check_stamp(stage: str, stamp: Stamp) -> None:
    """DVC locks the result against the stamp on disk, so that must be what the stage really ran on."""
    path = paths.stamp(stage)
    if not path.exists() or path.read_bytes() != stamp.as_bytes():
        path.unlink(missing_ok=True)  # so that DVC runs `configure` again, even for a file that it does not watch yet
        raise HeldoutError(f"the params or code of {stage} changed after this run began. Run `dvc repro` again.")
