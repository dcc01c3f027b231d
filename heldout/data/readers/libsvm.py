"""Read the LIBSVM (SVMlight) format, whose lines are `label index:value index:value ...`."""

import io
import re

import pyarrow as pa

from heldout.core import limits
from heldout.data.readers.cells import Cells, Hints, check_size
from heldout.data.readers.typed import typed_cells


def read_libsvm(text: str, hints: Hints) -> Cells:
    """The label is the first column, `y`. The feature with index 3 is `x3`, and is 0 where a line leaves it out."""
    from sklearn.datasets import load_svmlight_file  # most stages need no scikit-learn, which takes a second to load

    limits.ROWS.check(text.count("\n"), hints.source)
    X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    first = 0 if (X.indices == 0).any() or "x0" in hints.names else 1
    # New rows may never mention the study's last features.
    expected = [int(name[1:]) for name in hints.names if re.fullmatch(r"x\d{1,9}", name)]
    end = max([X.shape[1] - 1, *expected]) + 1
    check_size(len(y), 1 + end - first, hints.source)
    X.resize(len(y), end)
    names = ["y", *(f"x{index}" for index in range(first, end))]
    return typed_cells(hints.source, names, map(pa.array, [y, *X.toarray(order="F").T[first:]]))
