"""From a text file's bytes to its text."""

import charset_normalizer

from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Hints

# Among more code pages, a table's few accented letters are too little to choose by: most Western files go wrong.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes, hints: Hints) -> tuple[str, list[str]]:
    """The text, and a note on its encoding where that could be mistaken."""
    if hints.encoding:
        try:
            return data.decode(hints.encoding).removeprefix("\ufeff"), []
        except (LookupError, ValueError) as error:
            raise HeldoutError(
                f"{hints.source} could not be read as {hints.encoding} ({error}). Correct `encoding`, or remove it."
            ) from None
    # The library also judges whether a sample reads like prose, which cells such as °C do not. So the sample is tiny.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise HeldoutError(
            f"{hints.source} is not text in UTF-8, UTF-16 or cp1252, nor another format that heldout reads. "
            "Name its encoding, as in `encoding: shift_jis`, or save it as CSV UTF-8 or xlsx."
        )
    note = f"Read the text as {match.encoding}. If its letters look wrong, set `encoding`."
    return str(match), [] if match.encoding.startswith("utf") else [note]
