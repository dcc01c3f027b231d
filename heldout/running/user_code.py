"""Tell whether the user's own modules are the same here as where a model was fitted."""

import hashlib
import sys
from collections.abc import Iterable
from pathlib import Path


def user_modules(import_paths: Iterable[str]) -> list[str]:
    """The file name and hash of each loaded module from the same folders as the user's classes among these."""
    folders = {_user_folder(path.rpartition(".")[0]) for path in import_paths} - {None}
    files = [Path(str(module.__file__)) for name, module in list(sys.modules.items()) if _user_folder(name) in folders]
    return sorted(f"{file.name} {source_hash([file])}" for file in files if file.is_file())


def changed_modules(then: list[str], now: list[str]) -> list[str]:
    """The files that are in both results of `user_modules`, but with different hashes."""
    names_now = {entry.rpartition(" ")[0] for entry in now}
    return sorted(names_now & {entry.rpartition(" ")[0] for entry in then if entry not in now})


def source_hash(files: Iterable[Path]) -> str:
    source = b"".join(file.read_bytes() for file in files).replace(b"\r\n", b"\n")
    return hashlib.md5(source, usedforsecurity=False).hexdigest()[:16]


def _user_folder(module_name: str) -> Path | None:
    """The entry of `sys.path` that a loaded module comes from, or None for a script or an installed package."""
    file = getattr(sys.modules.get(module_name), "__dict__", {}).get("__file__")
    package = module_name.partition(".")[0]
    if not file or "-packages" in file or package in ("heldout", "__main__") or package in sys.stdlib_module_names:
        return None
    folders = Path(file).absolute().parents
    return folders[min(module_name.count(".") + file.endswith("__init__.py"), len(folders) - 1)]
