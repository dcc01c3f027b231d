"""How every stage runs."""

import gc
from collections.abc import Callable

from heldout.base.errors import HeldoutError, exit_on_error
from heldout.config import Params
from heldout.store.params import load_params
from heldout.validation import validate


def run(main: Callable[[Params], None], uses: Callable[[Params], object]) -> None:
    """Run a stage, and fail it if the params that it `uses` changed meanwhile.

    DVC reads params.yaml after a stage ends, and would lock the new values against the old result for good.
    """
    with exit_on_error():
        params = load_params()
        validate(params)
        main(params)
        if uses(load_params()) != uses(params):
            raise HeldoutError("params.yaml changed while this stage ran. Run `dvc repro` again.")
    gc.freeze()  # spares the exit a last search for garbage, a tenth of a small stage's time
