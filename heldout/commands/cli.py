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
    parser = argparse.ArgumentParser(
        prog="heldout",
        description="Tell which classifier is really better on a table.",
    )
    parser.add_argument("--version", action="version", version=f"heldout {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, details: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary.capitalize()}. {details}")

    init = command("init", "make a new study", "It is a git and DVC repository that is pinned to this environment.")
    init.add_argument("directory", metavar="DIR", type=Path, help="a folder that is new or empty")
    init.add_argument("--data", metavar="FILE", type=Path, help="your table, which is copied in (default: NHANES)")
    init.add_argument("--label", metavar="COLUMN", help="the column to predict: a name, or a position from 1")
    init.add_argument("--positive", metavar="VALUE", action="append", help="a label that is the event; may repeat")
    init.add_argument("--drop", metavar="COLUMN", action="append", help="a column not to learn from; may repeat")
    init.add_argument("--group", metavar="COLUMN", help="the subject column: its rows stay on one side of a split")
    init.add_argument(
        "--set",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="another dataset key of params.yaml, such as header=true, sheet=2 or 'missing_markers=[-99]'; may repeat",
    )

    run = command("run", "run the study", "It is `dvc repro` in this environment, after mending what a kill tore.")
    run.add_argument("targets", metavar="TARGET", nargs="*", help="a stage, or an option of `dvc repro` such as -f")
    command("upgrade", "move a study to the installed versions", "Keeps your edits, and commits nothing.")

    diff = command("diff", "compare two versions of a study", "Shows changed params, and a verdict per classifier.")
    diff.add_argument("old", metavar="REV_A", nargs="?", default="HEAD", help="a commit or experiment (default: HEAD)")
    diff.add_argument("new", metavar="REV_B", nargs="?", default="workspace", help="the same (default: workspace)")
    form = diff.add_mutually_exclusive_group()
    form.add_argument("--md", dest="form", action="store_const", const="md", help="print Markdown")
    form.add_argument("--json", dest="form", action="store_const", const="json", help="print JSON")

    command("predictions", "print the held-out predictions", "As CSV, with each row's position and id columns.")
    fit = "Fits the classifier on all of the study's rows"
    predict = command("predict", "predict for new rows", f"{fit}, and prints CSV with a row for each row of FILE.")
    export = command("export", "save a model for use from Python", f"{fit}. Open it with heldout.predictor.load.")
    for user, file_help in [(predict, "a table with the study's feature columns"), (export, "a name ending in .skops")]:
        user.add_argument("classifier", metavar="CLASSIFIER", nargs="?", help="its name (default: the leader)")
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
    if arguments.command == "init":
        from heldout.commands.init import OPTIONS, dataset_keys, init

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

        diff(arguments.old, arguments.new, arguments.form)
    else:
        from heldout.commands import predict

        file = arguments.file if here == root else here / arguments.file
        (predict.predict if arguments.command == "predict" else predict.export)(arguments.classifier, file)


def _study_root() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / paths.PARAMS).is_file() and (folder / paths.PIPELINE).is_file():
            return folder
    raise HeldoutError("this folder is not in a study. Change to one, or make one with `heldout init`.")
