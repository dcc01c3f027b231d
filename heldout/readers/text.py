"""From a text file's bytes to its text."""

import chardet

from heldout.base.errors import HeldoutError
from heldout.readers.cells import Hints

# Among more code pages, a table's few accented letters are too little to choose by: most Western files go wrong.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def decode(data: bytes, hints: Hints) -> tuple[str, list[str]]:
    """The text, and a note on its encoding where that could be mistaken."""
    encoding = (
        hints.encoding
        or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    )
    if encoding is None:
        raise HeldoutError(f"{hints.source} is not a table that heldout reads. Save it as CSV UTF-8, xlsx or Parquet.")
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, ValueError) as error:
        raise HeldoutError(
            f"{hints.source} could not be read as {encoding} ({error}). "
            "Name its `encoding`, such as cp1250 or shift_jis, or save it as CSV UTF-8 or xlsx."
        ) from None
    is_guess = encoding == "cp1252" and not hints.encoding
    return text, [f"Read the text as {encoding}. If its letters look wrong, set `encoding`."] * is_guess
