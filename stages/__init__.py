"""One module per DVC stage: read params and files, call the library, write files."""

import os
from collections.abc import Callable

from heldout.base.errors import HeldoutError, exit_on_error
from heldout.params import Params, load_params

# Before numpy loads: starting a pool of BLAS threads would cost every stage time, and trials use one anyway.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


def run(main: Callable[[Params], None], uses: Callable[[Params], object]) -> None:
    """Run a stage, and fail it if the params that it `uses` changed meanwhile.

    DVC reads params.yaml after a stage ends, and would lock the new values against the old result for good.
    """
    with exit_on_error():
        params = load_params()
        main(params)
        if uses(load_params()) != uses(params):
            raise HeldoutError("params.yaml changed while this stage ran. Run `dvc repro` again.")
