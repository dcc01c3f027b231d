"""`heldout upgrade`: bring a study to the installed heldout and versions, as an uncommitted change."""

import shutil
import zipfile
from pathlib import Path
from typing import Any

from heldout import __version__
from heldout.core.errors import HeldoutError, listing
from heldout.core.files import read_if_there, write_bytes
from heldout.project import format_1, paths, scaffold
from heldout.project.fingerprint import read_fingerprint
from heldout.project.origin import module_digest
from heldout.project.pins import parse_pins, read_pins
from heldout.project.pipeline import deps_of, parse_stages, replace_stages, stage_texts, with_deps

_OLD_LIBRARY = Path("heldout")
_README = Path("README.md")


def upgrade() -> None:
    if _OLD_LIBRARY.is_dir() and _OLD_LIBRARY.samefile(paths.LIBRARY):
        raise HeldoutError("this is heldout's own repository, whose pins come from `make pin`. Upgrade a study.")
    read_fingerprint(read_if_there, "this study")  # refuses a later release's format
    given_files, given_stages = format_1.written_by_init() if format_1.is_study() else _written_by_init()
    _refuse_edits(given_files)

    # All is worked out before anything is written, so that a refusal changes nothing.
    files = scaffold.stage_files() | scaffold.pinning_files(_current(read_pins()))
    files[paths.PIPELINE] = _pipeline(_current(_text(paths.PIPELINE)), given_stages).encode()
    files |= {Path(path): _merged(name, Path(path)).encode() for path, name in scaffold.LINE_FILES.items()}
    if format_1.is_study():
        files[paths.PARAMS] = format_1.params(paths.PARAMS.read_bytes())
        files |= {_README: _current(_text(_README)).encode()} if _README.exists() else {}
    gone = [path for path in [*map(Path, given_files), *paths.WHEELS.glob("heldout-*.whl")] if path not in files]
    changed = [path for path, content in files.items() if read_if_there(path) != content]

    for path in changed:
        write_bytes(path, files[path])
    if format_1.is_study():
        shutil.rmtree(_OLD_LIBRARY)
    for path in gone:
        path.unlink(missing_ok=True)
    scaffold.install_hook(Path())
    if changed or gone:
        print(f"Upgraded to heldout {__version__} and the installed versions. Nothing is committed. Next:\n")
        print("  dvc repro\n  heldout diff\n  git add --all && git commit")
    else:
        print(f"The study has heldout {__version__} and the installed versions already.")


def _written_by_init() -> tuple[dict[str, str], dict[str, Any]]:
    """The digests of the stage files that the study's own wheel gave it, and the stages of its dvc.yaml."""
    wheel = paths.WHEELS / f"heldout-{parse_pins(read_pins()).get('heldout')}-py3-none-any.whl"
    if not zipfile.is_zipfile(wheel):
        raise HeldoutError(
            f"{paths.PINS} names no wheel of heldout under {paths.WHEELS}/, so your edits cannot be told from ours. "
            "Restore both from git."
        )
    with zipfile.ZipFile(wheel) as archive:
        templates = zipfile.Path(archive, "heldout/templates/")
        files = {f"{paths.STAGES}/{file.name}": file.read_bytes() for file in (templates / str(paths.STAGES)).iterdir()}
        stages = parse_stages((templates / scaffold.PIPELINE_TEMPLATE).read_text(encoding="utf-8"))
    return {name: module_digest(content) for name, content in files.items()}, stages


def _refuse_edits(given: dict[str, str]) -> None:
    edited = [name for name, digest in given.items() if module_digest(read_if_there(Path(name))) != digest]
    in_the_way = [*scaffold.stage_files(), *_OLD_LIBRARY.rglob("*")]
    edited += [
        path.as_posix()
        for path in in_the_way
        if path.is_file() and path.as_posix() not in given and path.suffix != ".pyc" and path.name != ".DS_Store"
    ]
    if edited:
        raise _edited(listing(edited, 5))


def _pipeline(text: str, given: dict[str, Any]) -> str:
    """dvc.yaml with today's stages in the place of ours, and with the deps that the user added to those."""
    theirs, template = parse_stages(text), scaffold.template(scaffold.PIPELINE_TEMPLATE)
    ours, texts = parse_stages(template), stage_texts(template)
    for name in [*ours, *given]:
        if name in theirs and (name not in given or _apart_from_deps(theirs[name]) != _apart_from_deps(given[name])):
            raise _edited(f"the stage {name} in dvc.yaml")
        added = [dep for dep in deps_of(theirs.get(name, {})) if dep not in deps_of(given.get(name, {}))]
        if name not in ours:
            texts[name] = ""
        elif added:
            texts[name] = with_deps(name, ours[name], deps_of(ours[name]) + added)
    for name, stage in theirs.items():
        # A stage of the user's may depend on the copy of the library, whose place the pins take.
        others = [dep for dep in deps_of(stage) if not Path(dep).is_relative_to(_OLD_LIBRARY)]
        if name not in texts and others != deps_of(stage):
            texts[name] = with_deps(name, stage, list(dict.fromkeys([*others, str(paths.PINS)])))
    return replace_stages(text, texts)


def _apart_from_deps(stage: dict[str, Any]) -> dict[str, Any]:
    return {key: _apart_from_deps(value) if key == "do" else value for key, value in stage.items() if key != "deps"}


def _merged(template: str, path: Path) -> str:
    """Today's lines, and then the file's others."""
    lines = scaffold.template(template).splitlines()
    return "\n".join([*lines, *(line for line in _text(path).splitlines() if line not in lines), ""])


def _current(text: str) -> str:
    for line in format_1.OUTDATED_LINES if format_1.is_study() else ():
        text = text.replace(line, "")
    return text


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _edited(what: str) -> HeldoutError:
    return HeldoutError(
        f"the upgrade would replace your edits to {what}, so nothing was changed. Move them into a module or a stage "
        "of your own, restore heldout's part from git, and upgrade again."
    )
