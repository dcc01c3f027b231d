"""Find the code behind an import path such as `my_models.Mine`, without running any of it.

A result must be made again when its code changes. So that code must be in src/, which DVC watches, or in an installed
package, whose version is pinned. CodeDependencies from anywhere else is refused.
"""

import ast
import functools
import importlib.util
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from heldout.core.errors import HeldoutError
from heldout.project import paths
from heldout.project.snapshot import WORKSPACE
from heldout.project.tracking.digests import md5

# Every stage that fits or scores a model depends on these already.
_ALWAYS_TRACKED = {"heldout", "numpy", "pandas", "scipy", "sklearn"}


@dataclass(frozen=True)
class CodeDependencies:
    """What some import paths depend on, besides heldout and its own requirements."""

    files: dict[str, str]  # the MD5 of every file in src/, or nothing if no path leads there
    packages: set[str]  # installed distributions


def make_importable() -> None:
    """Let Python import the modules in src/ by their own names."""
    sys.path.insert(0, str(paths.SRC.absolute()))


def code_behind(import_paths: Iterable[str]) -> CodeDependencies:
    """A path into src/ depends on that whole folder, and on every package that the folder imports."""
    modules = {path.partition(".")[0]: path for path in import_paths}
    for module, path in modules.items():
        if not _folders_of(module) and module not in sys.stdlib_module_names:
            raise HeldoutError(
                f"cannot import {module}. Check the spelling of {path}, install its package, "
                "or put your module in src/ and `git add` it."
            )
    uses_src = any(map(_is_in_src, modules))
    needed = {*modules, *(_imported_in_src() if uses_src else ())}
    for module in sorted(needed):
        _check_is_tracked(module)
    return CodeDependencies(
        _src_digests() if uses_src else {}, {package for module in needed for package in _packages_of(module)}
    )


def packages_in_src() -> set[str]:
    """The installed distributions that any file in src/ imports, such as the script of a user's own stage."""
    return {package for module in _imported_in_src() for package in _packages_of(module)}


def imported_by(file: Path) -> Iterator[str]:
    """The top-level modules that a Python file imports."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return  # the stage that imports the file reports this, with the line
    for node in ast.walk(tree):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names = [str(node.module)]
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            names = [str(argument.value) for argument in node.args[:1] if isinstance(argument, ast.Constant)]
        yield from filter(None, (name.partition(".")[0] for name in names))


def _imported_in_src() -> set[str]:
    return {module for file in paths.SRC.rglob("*.py") for module in imported_by(file)}


def _src_digests() -> dict[str, str]:
    for path in paths.SRC.rglob("*"):
        if path.is_symlink() and path.is_dir():
            raise HeldoutError(f"{path.as_posix()} is a link to a folder, where DVC sees no edit. Copy the folder in.")
    return {file.as_posix(): md5(file.read_bytes()) for file in WORKSPACE.files_in(paths.SRC)}


def _is_in_src(module: str) -> bool:
    return module == paths.SRC.name or paths.SRC.absolute() in _folders_of(module)


def _check_is_tracked(module: str) -> None:
    if _is_in_src(module):
        return
    if (paths.SRC / f"{module}.py").exists():
        raise HeldoutError(f"src/{module}.py has the name of a module that heldout itself uses. Rename it.")
    folders = _folders_of(module)
    if Path.cwd() in folders and module not in _ALWAYS_TRACKED:
        name = module if Path(module, "__init__.py").exists() or not Path(f"{module}.py").exists() else f"{module}.py"
        raise HeldoutError(
            f"{name} is in the study's top folder, where DVC would not notice an edit. Move it: mv {name} src/"
        )
    if folders and not (module in _ALWAYS_TRACKED or module in sys.stdlib_module_names or _packages_of(module)):
        raise HeldoutError(
            f"{module} is imported from {folders[0]}, where DVC would not notice an edit and a clone would not find "
            "it. Copy it into src/, or install it as a package without pip's -e option."
        )


def _packages_of(module: str) -> list[str]:
    """The distributions that installed a top-level module. One that is installed as editable does not count."""
    if module in _ALWAYS_TRACKED or module in sys.stdlib_module_names or _is_in_src(module):
        return []
    folders = _folders_of(module)
    return [
        canonicalize_name(package)
        for package in _distributions().get(module, ())
        if Path(str(metadata.distribution(package).locate_file(""))).absolute() in folders
    ]


@functools.cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _folders_of(module: str) -> list[Path]:
    """The folders from which a top-level module or package would be imported."""
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    places = spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else [])
    return [Path(place).absolute().parent for place in places]
