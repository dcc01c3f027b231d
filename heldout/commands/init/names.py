"""Names for a user's table and study that need no quoting."""

import re
import unicodedata
from pathlib import Path


def safe_name(text: str, fallback: str) -> str:
    """A name that needs no quoting in a shell, in YAML or in DVC's keys."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"[^A-Za-z0-9]+", "_", plain).strip("_").lower()[:30]
    return (
        name if re.match("[a-z]", name) and name not in ("true", "false", "null") else f"{fallback}_{name}".strip("_")
    )


def safe_file_name(file: Path) -> str:
    """The file's own name if it needs no quoting, with the endings that tell its format."""
    endings = "".join(ending for ending in file.suffixes[-2:] if re.fullmatch(r"\.(?!dvc|md|partial)\w+", ending, re.A))
    is_safe = re.fullmatch(r"\w[\w-]*" + re.escape(endings), file.name, re.A)
    return file.name if is_safe else safe_name(file.name.partition(".")[0], "table") + endings
