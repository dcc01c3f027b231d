"""The `heldout` command."""

import argparse
import os
import sys
from pathlib import Path

from heldout import __version__
from heldout.core.errors import HeldoutError, exit_on_error
from heldout.project import paths
from heldout.project.tracking.own_code import make_importable


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="heldout", description="Tell which model is really better on a table.")
    parser.add_argument("--version", action="version", version=f"heldout {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, details: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary.capitalize()}. {details}")

    init = command("init", "make a new study", "A study is a git and DVC repository that compares models on one table.")
    init.add_argument("directory", metavar="DIR", type=Path, help="a folder that is new or empty")
    init.add_argument("--data", metavar="FILE", type=Path, help="your table, which is copied in (default: NHANES)")
    init.add_argument("--label", metavar="COLUMN", help="the column to predict: its name, or its position from 1")
    init.add_argument("--positive", metavar="VALUE", action="append", help="the class to detect; may be repeated")
    init.add_argument("--drop", metavar="COLUMN", action="append", help="a column not to learn from; may be repeated")
    init.add_argument("--group", metavar="COLUMN", help="a column such as a patient's id, whose rows stay together")
    init.add_argument(
        "--set",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="another dataset key of params.yaml, such as task=regression, sheet=2 or 'missing_markers=[-99]'; "
        "may be repeated",
    )

    run = command("run", "run the study", "This is `dvc repro`, after repairing any file that a killed run damaged.")
    run.add_argument("targets", metavar="TARGET", nargs="*", help="a stage, or an option of `dvc repro` such as -f")
    command("upgrade", "move a study to the installed versions", "It keeps your edits, and commits nothing.")

    diff = command(
        "diff",
        "compare versions of a study",
        "For two, it says whether each model got better or worse. For more, it says which model could be the best.",
    )
    diff.add_argument("revisions", metavar="REV", nargs="*", help="a commit or an experiment (default: HEAD workspace)")
    form = diff.add_mutually_exclusive_group()
    form.add_argument("--md", dest="form", action="store_const", const="md", help="print Markdown")
    form.add_argument("--json", dest="form", action="store_const", const="json", help="print JSON")

    command("predictions", "print the predictions for the test rows", "They are CSV, with each row's position and ids.")
    fit = "It fits the model on all of the study's rows"
    predict = command("predict", "predict for new rows", f"{fit}, and prints CSV with a row for each row of FILE.")
    export = command("export", "save a fitted model", f"{fit}. Open the file with heldout.predictor.load.")
    for user, file_help in [(predict, "a table with the study's feature columns"), (export, "a name ending in .skops")]:
        user.add_argument("model", metavar="MODEL", nargs="?", help="its name (default: the one that scored best)")
        user.add_argument("file", metavar="FILE", type=Path, help=file_help)
    return parser


def main() -> None:
    parser, words = _parser(), sys.argv[1:]
    if words[:1] == ["run"] and not {"-h", "--help"} & set(words):
        words.insert(1, "--")  # all the rest is DVC's
    arguments = parser.parse_args(words)
    with exit_on_error():
        try:
            _run(arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader, such as `head`, has all that it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(arguments: argparse.Namespace) -> None:
    """Each command imports its own code, so that none waits for the libraries of another."""
    if arguments.command == "init":
        from heldout.commands.init import init
        from heldout.commands.init.options import OPTIONS, dataset_keys

        keys = {key: getattr(arguments, key) for key in OPTIONS}
        init(arguments.directory, arguments.data, dataset_keys(keys, arguments.set))
        return

    root, here = _study_root(), Path.cwd()
    os.chdir(root)
    sys.path.insert(0, str(root))  # as in a stage
    make_importable()
    if arguments.command == "run":
        from heldout.commands.run import run

        run(arguments.targets)
    elif arguments.command == "upgrade":
        from heldout.commands.upgrade import upgrade

        upgrade()
    elif arguments.command == "predictions":
        from heldout.commands.predictions import predictions

        predictions()
    elif arguments.command == "diff":
        from heldout.commands.diff import diff

        diff(arguments.revisions, arguments.form)
    else:
        from heldout.commands import predict

        file = arguments.file if here == root else here / arguments.file
        (predict.predict if arguments.command == "predict" else predict.export)(arguments.model, file)


def _study_root() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / paths.PARAMS).is_file() and (folder / paths.PIPELINE).is_file():
            return folder
    raise HeldoutError("this folder is not in a study. Change to one, or make one with `heldout init`.")
