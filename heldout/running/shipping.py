"""Send this very heldout to other machines, under a name that cannot clash with any copy that they have."""

import hashlib
import io
import pickle
import re
import zipfile
from pathlib import Path
from typing import Any

HOME = "heldout"


def pack_library(folder: Path) -> Path:
    """Write an importable zip file of the library, whose stem is the package's new name."""
    root = Path(__file__).parents[1]
    sources = {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in sorted(root.rglob("*.py"))}
    package = f"{HOME}_{hashlib.sha256(repr(sources).encode()).hexdigest()[:16]}"
    with zipfile.ZipFile(folder / f"{package}.zip", "w") as archive:
        for name, source in sources.items():
            renamed = re.sub(rf"(?m)^( *)from {HOME}\b", rf"\1from {package}", source)
            archive.writestr(zipfile.ZipInfo(f"{package}/{name}"), renamed)
    return folder / f"{package}.zip"


def load_as(content: bytes, written: str, package: str) -> Any:
    """Unpickle, taking from `package` the classes that were pickled from the package `written`."""

    class Renaming(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            top, dot, rest = module.partition(".")
            return super().find_class(f"{package}{dot}{rest}" if top == written else module, name)

    return Renaming(io.BytesIO(content)).load()
