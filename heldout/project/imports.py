"""Find the code behind a classifier's import paths, without running any of it."""

import ast
import functools
import importlib.util
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from heldout.project.pins import canonical

# Every train stage is pinned to these already.
_KNOWN = {"heldout", "numpy", "scipy", "sklearn"}


@dataclass
class Code:
    modules: set[Path] = field(default_factory=set)  # the user's own files; relative if they are in the study
    packages: set[str] = field(default_factory=set)  # installed distributions


def is_importable(path: str) -> bool:
    return bool(_homes(path.partition(".")[0]))


def trace(import_paths: Iterable[str]) -> Code:
    """The user's own modules that these paths reach, and the installed packages that they or those modules name."""
    code, waiting = Code(), list(import_paths)
    for name in waiting:
        top = name.partition(".")[0]
        if top in _KNOWN or top in sys.stdlib_module_names:
            continue
        for home in _homes(top):
            if home != Path.cwd() and any(home.glob("*.dist-info")):
                code.packages.update(map(canonical, _distributions().get(top, ())))
                continue
            for file in _files(home, name):
                relative = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
                if relative not in code.modules:
                    code.modules.add(relative)
                    waiting += _imported_by(file, home)
    return code


@functools.cache
def _distributions() -> Mapping[str, list[str]]:
    from importlib import metadata

    return metadata.packages_distributions()


def _homes(top: str) -> list[Path]:
    """The folders from which a top-level module or package would be imported."""
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return []
    places = [] if spec is None else spec.submodule_search_locations or [spec.origin or ""]
    return [Path(place).absolute().parent for place in places]


def _files(home: Path, name: str) -> list[Path]:
    """The files that run when a dotted name is imported."""
    parts = name.split(".")
    stems = [home.joinpath(*parts[: count + 1]) for count in range(len(parts))]
    return [
        file for stem in stems for file in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")) if file.is_file()
    ]


def _imported_by(file: Path, home: Path) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return  # training reports it, with the line
    package = file.relative_to(home).parts[:-1]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) - node.level + 1] if node.level else ()
            yield from (".".join([*above, *filter(None, [node.module]), alias.name]) for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            names = (argument.value for argument in node.args[:1] if isinstance(argument, ast.Constant))
            yield from (".".join([*package, name[1:]]) if name.startswith(".") else name for name in map(str, names))
