"""`heldout upgrade`: bring a study to the installed heldout and versions, as an uncommitted change."""

import shutil
import zipfile
from pathlib import Path

from heldout import __version__
from heldout.core.config import Params
from heldout.core.errors import HeldoutError, listing
from heldout.core.files import read_if_there, write_bytes
from heldout.core.task import Task
from heldout.models.catalog import import_paths
from heldout.project import git_setup, paths, scaffold
from heldout.project.dvc_files.pipeline import Stage, deps_of, parse_stages
from heldout.project.dvc_files.rewriting import edited_stages, rewrite_pipeline
from heldout.project.environment.pins import parse_pins, read_pins
from heldout.project.migrations import format_1, format_2
from heldout.project.params import load_params, migrated_params
from heldout.project.snapshot import WORKSPACE
from heldout.project.tracking.digests import has_digest, md5
from heldout.project.tracking.fingerprint import read_fingerprint
from heldout.tasks import TASKS

_README = Path("README.md")


def upgrade() -> None:
    """Everything is worked out before anything is written, so that a refusal changes nothing."""
    if format_1.LIBRARY.is_dir() and format_1.LIBRARY.samefile(paths.LIBRARY):
        raise HeldoutError("this is heldout's own repository, whose pins come from `make pin`. Upgrade a study.")
    read_fingerprint()  # refuses a later release's format
    params, has_library = load_params(), format_1.is_study()
    given_files, given_stages = format_1.written_by_init() if has_library else _written_by_init(params.task)
    _refuse_edits(given_files, given_stages)
    moved = _modules_to_move(params)
    files = _new_files(params.task, given_stages, moved)
    changed = [path for path, content in files.items() if read_if_there(path) != content]
    gone = [path for path in [*map(Path, given_files), *paths.WHEELS.glob("heldout-*.whl")] if path not in files]

    for path in changed:
        write_bytes(path, files[path])
    for path in moved:
        path.rename(paths.SRC / path)
    if has_library:
        shutil.rmtree(format_1.LIBRARY)
    for path in gone:
        path.unlink(missing_ok=True)
    git_setup.install_hook(Path())
    git_setup.install_merge_driver(Path())

    if moved:
        print(
            f"Moved {listing(moved)} into src/, where params.yaml finds them by the same names. Move any data file "
            "that they read there too. A script of yours that imports them now needs PYTHONPATH=src.\n"
        )
    if changed or gone or moved:
        print(f"Upgraded to heldout {__version__} and the installed versions. Nothing is committed. Next:\n")
        print("  dvc repro\n  heldout diff\n  git add --all && git commit")
    else:
        print(f"The study has heldout {__version__} and the installed versions already.")


def _written_by_init(task: Task) -> tuple[dict[str, str], dict[str, Stage]]:
    """The hashes of the stage scripts that the study's own wheel gave it, and the stages of that wheel's dvc.yaml."""
    wheel = paths.WHEELS / f"heldout-{parse_pins(read_pins()).get('heldout')}-py3-none-any.whl"
    if not zipfile.is_zipfile(wheel):
        raise HeldoutError(
            f"{paths.PINS} names no wheel of heldout under {paths.WHEELS}/, so your edits cannot be told from "
            "heldout's own files. Restore both from git."
        )
    with zipfile.ZipFile(wheel) as archive:
        templates = zipfile.Path(archive, "heldout/templates/")
        scripts = (templates / str(paths.STAGES)).iterdir()
        digests = {f"{paths.STAGES}/{script.name}": md5(script.read_bytes()) for script in scripts}
        pipeline = (templates / scaffold.PIPELINE_TEMPLATE).read_text(encoding="utf-8")
    return digests, parse_stages(scaffold.render_pipeline(pipeline, task))


def _refuse_edits(given_files: dict[str, str], given_stages: dict[str, Stage]) -> None:
    edited = [name for name, digest in given_files.items() if not has_digest(read_if_there(Path(name)), digest)]
    in_the_way = [*filter(Path.exists, scaffold.stage_files()), *WORKSPACE.files_in(format_1.LIBRARY)]
    edited += [path.as_posix() for path in in_the_way if path.as_posix() not in given_files]
    edited += [f"the stage {name} in dvc.yaml" for name in edited_stages(_text(paths.PIPELINE), given_stages)]
    if edited:
        raise HeldoutError(
            f"the upgrade would replace your edits to {listing(edited, 5)}, so nothing was changed. Move them into a "
            "module or a stage of your own, restore heldout's part from git, and upgrade again."
        )


def _modules_to_move(params: Params) -> list[Path]:
    """Earlier releases kept the user's modules in the study's top folder."""
    listed = deps_of(parse_stages(_text(paths.PIPELINE)).get(format_2.MODULES_STAGE, {}))
    named = [path for entry in params.models.values() for path in import_paths(entry)]
    moved = format_2.modules_to_move([*named, *(Path(dep).parts[0] for dep in listed if not Path(dep).is_absolute())])
    if taken := [path for path in moved if (paths.SRC / path).exists()]:
        raise HeldoutError(f"{taken[0]} must move into src/, which has one already. Remove one of the two.")
    return moved


def _new_files(task: Task, given_stages: dict[str, Stage], moved: list[Path]) -> dict[Path, bytes]:
    """The content of each file that the upgrade writes."""
    template = scaffold.render_pipeline(scaffold.template(scaffold.PIPELINE_TEMPLATE), task)
    files = scaffold.stage_files() | scaffold.pinning_files(_text(paths.PINS))
    files[paths.PARAMS] = migrated_params(WORKSPACE)
    files[paths.PIPELINE] = rewrite_pipeline(_text(paths.PIPELINE), template, given_stages, moved).encode()
    files |= {Path(path): _with_users_lines(name, Path(path)).encode() for path, name in scaffold.LINE_FILES.items()}
    if read_if_there(paths.PLOT_TEMPLATE) in map(scaffold.plot_template, TASKS.values()):
        files[paths.PLOT_TEMPLATE] = scaffold.plot_template(task)
    if format_1.is_study() and _README.exists():
        files[_README] = _text(_README).encode()
    if format_1.is_study() or format_2.is_study() or not paths.SRC.is_dir():
        files |= {path: content for path, content in scaffold.starting_files().items() if not path.exists()}
    return files


def _with_users_lines(template: str, path: Path) -> str:
    """Today's lines, and then the file's others."""
    lines = scaffold.template(template).splitlines()
    return "\n".join([*lines, *(line for line in _text(path).splitlines() if line not in lines), ""])


def _text(path: Path) -> str:
    """A file's text, without the lines of release 0.1.0 that the upgrade makes untrue."""
    text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    for line in format_1.OUTDATED_LINES if format_1.is_study() else ():
        text = text.replace(line, "")
    return text
