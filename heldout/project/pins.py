"""requirements.txt: the versions that a study runs under, and no others."""

import functools
import os
import re
import sys
from collections.abc import Iterable

from heldout.core.errors import HeldoutError, listing
from heldout.core.files import write_bytes
from heldout.project import paths
from heldout.project.library import exact_version

_PIN = re.compile(r"(?m)^([A-Za-z0-9][\w.-]*)(?:\[.*\])? *== *([^\s;#]+)")
_WHEEL = re.compile(rf"(?m)^\./{paths.WHEELS}/(heldout)-([^-]+)-.*\.whl")
_INFO_FOLDER = re.compile(r"([^-]+)-([^-]+)(?:-py.*)?\.(?:dist|egg)-info$")
_HEADER = "# The versions that this study runs under. `heldout upgrade` moves them to those that are installed."


def canonical(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


def parse_pins(text: str) -> dict[str, str]:
    return {canonical(package): version for package, version in _WHEEL.findall(text) + _PIN.findall(text)}


def read_pins() -> str:
    return paths.PINS.read_text(encoding="utf-8-sig")


def installed_versions(packages: Iterable[str]) -> dict[str, str]:
    """Of those packages that are installed."""
    return {package: version for package in packages if (version := _installed().get(package))}


@functools.cache
def _installed() -> dict[str, str]:
    """From the names of the installers' folders: importlib.metadata would add a tenth to every small stage."""
    versions: dict[str, str] = {}
    for folder in filter(os.path.isdir, sys.path):
        for found in filter(None, map(_INFO_FOLDER.match, os.listdir(folder))):  # noqa: PTH208
            versions.setdefault(canonical(found[1]), found[2])
    return versions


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
    """Pin, with all that they need, those of the installed packages that have no pin yet."""
    text = read_pins()
    pinned = parse_pins(text)
    if new := [package for package in packages if package not in pinned]:
        lines = [line for package, line in _pin_lines(new).items() if package not in pinned]
        write_bytes(paths.PINS, "\n".join([text.rstrip("\n"), *lines, ""]).encode())
        print(f"Pinned {listing(new)} in {paths.PINS}.")


def pins_text(wheel: str, earlier: str = "") -> str:
    """Pins of the installed versions: of all that heldout needs, and of what an earlier requirements.txt pinned.

    Its other lines, such as comments and packages that are not installed, stay as they are.
    """
    conditional = parse_pins("\n".join(line for line in earlier.splitlines() if ";" in line))
    lines = _pin_lines(["heldout", *(package for package in parse_pins(earlier) if package not in conditional)])
    kept = [line for line in earlier.splitlines() if line != _HEADER and not parse_pins(line).keys() & lines.keys()]
    del lines["heldout"]
    return "\n".join([_HEADER, f"./{paths.WHEELS}/{wheel}", *lines.values(), *kept, ""])


def _pin_lines(packages: Iterable[str]) -> dict[str, str]:
    """A line for each installed package among these and all that they need."""
    from importlib import metadata

    from packaging.requirements import Requirement

    lines, seen = {}, set()
    waiting = [Requirement(package) for package in packages]
    for needed in waiting:
        name = canonical(needed.name)
        if str(needed) in seen or not (version := installed_versions([name]).get(name)):
            continue
        seen.add(str(needed))
        # A package that only some platforms need keeps that condition, so that the pins install on the others.
        condition = f" ; {needed.marker}" if needed.marker and "extra" not in str(needed.marker) else ""
        if name not in lines or not condition:
            lines[name] = f"{name}=={version}{condition}"
        for other in map(Requirement, metadata.requires(name) or []):
            if not other.marker or any(other.marker.evaluate({"extra": extra}) for extra in ["", *needed.extras]):
                waiting.append(other)
    return dict(sorted(lines.items()))
