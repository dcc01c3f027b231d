"""`heldout run`: `dvc repro` in this environment, after repairing any file that a killed run left damaged."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import psutil

from heldout.core.files import write_bytes
from heldout.project import paths
from heldout.project.dvc_files.repair import repair
from heldout.project.environment.pins import check_pins, installed_versions
from heldout.project.git_setup import install_merge_driver
from heldout.project.migrations import format_1
from heldout.project.params import load_params, with_dates_quoted
from heldout.project.tracking.stamps import NUMERICAL, packages_last_stamped


def run(arguments: list[str]) -> None:
    """`arguments` are those of `dvc repro`."""
    for name in repair():
        print(f"Mended {name}, which an interrupted run or a merge left damaged.")
    load_params()  # DVC stumbles over some faults, such as an @ in a name, before any stage could name them
    _quote_dates()
    if not format_1.is_study():
        # DVC alone would say that all is up to date, which holds for the pinned versions only.
        check_pins(installed_versions({*NUMERICAL, *packages_last_stamped()}))
    install_merge_driver(Path())
    _reproduce(arguments)


def _quote_dates() -> None:
    content = paths.PARAMS.read_bytes()
    text = content.decode(json.detect_encoding(content))
    if (quoted := with_dates_quoted(text)) != text:
        write_bytes(paths.PARAMS, quoted.encode())
        print(f"Put quotes around the dates in {paths.PARAMS}, since DVC cannot read a date without them.")


def _reproduce(arguments: list[str]) -> None:
    folders = [str(Path(sys.executable).parent), sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]
    environment = os.environ | {"PATH": os.pathsep.join(folders), "DVC_NO_ANALYTICS": "1"}
    command = [sys.executable, "-m", "dvc", "repro", *arguments]
    sys.stdout.flush()
    # DVC and its stages inherit this, so that Ctrl-C cannot catch one of them starting and print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    process = subprocess.Popen(command, env=environment)
    try:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        sys.exit(process.wait())
    except KeyboardInterrupt:
        _end(process)
        repair()
        raise


def _end(process: subprocess.Popen[bytes]) -> None:
    """End DVC with its stage and workers, as a kill would; every stage is written to survive that."""
    with contextlib.suppress(psutil.NoSuchProcess):
        dvc = psutil.Process(process.pid)
        dvc.suspend()  # so that it starts no further stage meanwhile
        for member in [*dvc.children(recursive=True), dvc]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()
