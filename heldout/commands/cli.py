"""The `heldout` command: its arguments, and which copy of the library runs them."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from heldout.base.errors import HeldoutError, exit_on_error
from heldout.store import paths


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="heldout",
        description="Tell which classifier is really better on a table. `dvc repro` runs the study itself.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, details: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary.capitalize()}. {details}")

    init = command("init", "make a new study", "It is a git and DVC repository with its own copy of the pipeline.")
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

    diff = command("diff", "compare two versions of a study", "Shows changed params, and a verdict per classifier.")
    diff.add_argument("old", metavar="REV_A", nargs="?", default="HEAD", help="a commit or experiment (default: HEAD)")
    diff.add_argument("new", metavar="REV_B", nargs="?", default="workspace", help="the same (default: workspace)")
    form = diff.add_mutually_exclusive_group()
    form.add_argument("--md", dest="form", action="store_const", const="md", help="print Markdown")
    form.add_argument("--json", dest="form", action="store_const", const="json", help="print JSON")

    fit = "Fits the classifier on all of the study's rows"
    predict = command("predict", "predict for new rows", f"{fit}, and prints CSV with a row for each row of FILE.")
    export = command("export", "save a model for use from Python", f"{fit}. Open it with heldout.predictor.load.")
    for user, file_help in [(predict, "a table with the study's feature columns"), (export, "a name ending in .skops")]:
        user.add_argument("classifier", metavar="CLASSIFIER", help="a name under classifiers in params.yaml")
        user.add_argument("file", metavar="FILE", type=Path, help=file_help)
    return parser


def main() -> None:
    arguments = _parser().parse_args()
    with exit_on_error():
        try:
            _run(arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader, such as `head`, has all that it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(arguments: argparse.Namespace) -> None:
    if arguments.command == "init":
        from heldout.commands.init import dataset_keys, init

        keys = {key: getattr(arguments, key) for key in ("label", "positive", "drop", "group")}
        init(arguments.directory, arguments.data, dataset_keys(keys, arguments.set))
        return

    root = _study_root()
    if (root / "heldout/commands/cli.py").is_file() and not (root / "heldout/commands/cli.py").samefile(__file__):
        # A study's own copy of the library made its results, so that copy answers for it.
        start = f"import sys; sys.path[0] = {str(root)!r}; from heldout.commands.cli import main; main()"
        sys.exit(subprocess.call([sys.executable, "-c", start, *sys.argv[1:]]))

    here = Path.cwd()
    os.chdir(root)
    sys.path.append(str(root))  # as in a stage, for classifiers that the study itself defines
    if arguments.command == "diff":
        from heldout.commands.diff import diff

        diff(arguments.old, arguments.new, arguments.form)
    else:
        from heldout.commands import predict

        file = arguments.file if here == root else here / arguments.file
        (predict.predict if arguments.command == "predict" else predict.export)(arguments.classifier, file)


def _study_root() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / paths.PARAMS).is_file() and (folder / "dvc.yaml").is_file():
            return folder
    raise HeldoutError("this folder is not in a study. Change to one, or make one with `heldout init`.")
