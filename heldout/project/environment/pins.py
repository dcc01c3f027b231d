"""requirements.txt: the versions that a study runs under."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from importlib import metadata

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from heldout.core.errors import HeldoutError, listing
from heldout.core.files import write_bytes
from heldout.project import paths
from heldout.project.environment.library import exact_version

_PIN = re.compile(r"(?m)^([A-Za-z0-9][\w.-]*)(?:\[.*\])? *== *([^\s;#]+)")
_WHEEL = re.compile(rf"(?m)^\./{paths.WHEELS}/(heldout)-([^-]+)-.*\.whl")
_EXTRA_IN_MARKER = re.compile(r' and extra == "[^"]*"|extra == "[^"]*" and ')
_HEADER = "# The versions that this study runs under. `heldout upgrade` moves them to those that are installed."

# Environment markers that must all hold, such as `sys_platform == "linux"`. An empty one holds everywhere.
_Condition = frozenset[str]


def parse_pins(text: str) -> dict[str, str]:
    """The pinned version of each package, heldout's wheel included."""
    return {canonicalize_name(package): version for package, version in _WHEEL.findall(text) + _PIN.findall(text)}


def read_pins() -> str:
    return paths.PINS.read_text(encoding="utf-8-sig")


def installed_versions(packages: Iterable[str]) -> dict[str, str]:
    """The versions of those packages that are installed."""
    return {package: version for package in packages if (version := _version(package))}


def with_dependencies(packages: Iterable[str]) -> list[str]:
    """These installed packages, and all that they need."""
    return sorted(_conditions(packages))


def check_pins(versions: dict[str, str]) -> None:
    """Refuse to go on unless heldout and these installed versions are the pinned ones."""
    pinned, running = parse_pins(read_pins()), {"heldout": exact_version()} | versions
    if other := [name for name, version in running.items() if pinned.get(name, version) != version]:
        raise HeldoutError(
            f"this study is pinned to {listing(f'{name} {pinned[name]}' for name in other)}, but this environment has "
            f"{listing(running[name] for name in other)}. Run `pip install -r requirements.txt` to get the pinned "
            "versions, or `heldout upgrade` to move the study to the installed ones."
        )


def add_pins(packages: Iterable[str]) -> None:
    """Pin those of the packages that have no pin yet, with all that they need."""
    text = read_pins()
    pinned = parse_pins(text)
    if new := sorted(package for package in packages if package not in pinned):
        lines = [line for package, line in _pin_lines(new).items() if package not in pinned]
        write_bytes(paths.PINS, "\n".join([text.rstrip("\n"), *lines, ""]).encode())
        print(f"Pinned {listing(new)} in {paths.PINS}.")


def pins_text(wheel: str, earlier: str = "") -> str:
    """A requirements.txt with the installed versions of all that heldout needs, and of all that `earlier` pinned.

    Its other lines, such as comments and packages that are not installed, stay as they are.
    """
    always = parse_pins("\n".join(line for line in earlier.splitlines() if ";" not in line))
    lines = _pin_lines(["heldout", *always])
    kept = [line for line in earlier.splitlines() if line != _HEADER and not parse_pins(line).keys() & lines.keys()]
    del lines["heldout"]
    return "\n".join([_HEADER, f"./{paths.WHEELS}/{wheel}", *lines.values(), *kept, ""])


def _pin_lines(requirements: Iterable[str]) -> dict[str, str]:
    """A package that only some platforms need keeps that condition, so that the pins install on the others."""
    lines = {}
    for package, conditions in sorted(_conditions(requirements).items()):
        weakest = [one for one in conditions if not any(other < one for other in conditions)]
        marker = " or ".join(sorted(map(_as_marker, weakest)))
        lines[package] = f"{package}=={_version(package)}" + (f" ; {Marker(marker)}" if marker else "")
    return lines


def _as_marker(condition: _Condition) -> str:
    return " and ".join(f"({marker})" for marker in sorted(condition))


def _conditions(requirements: Iterable[str]) -> dict[str, set[_Condition]]:
    """Each installed package that the requirements lead to, with the condition of every path that leads to it."""
    found, seen = defaultdict[str, set[_Condition]](set), set()
    waiting = [(Requirement(text), _Condition()) for text in requirements]
    for needed, inherited in waiting:
        package, marker = canonicalize_name(needed.name), _EXTRA_IN_MARKER.sub("", str(needed.marker or ""))
        condition = inherited | {marker} if marker and "extra" not in marker else inherited
        if (visit := (package, frozenset(needed.extras), condition)) in seen or not _version(package):
            continue
        seen.add(visit)
        found[package].add(condition)
        for other in map(Requirement, metadata.requires(package) or []):
            if not other.marker or any(other.marker.evaluate({"extra": extra}) for extra in ["", *needed.extras]):
                waiting.append((other, condition))
    return found


@functools.cache
def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
