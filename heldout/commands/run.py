"""`heldout run`: `dvc repro` in this environment, after mending what a kill tore."""

import contextlib
import os
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

from heldout.project import format_1
from heldout.project.mending import mend
from heldout.project.params import load_params
from heldout.project.pins import check_pins, installed_versions
from heldout.project.stamps import NUMERICAL, packages_last_stamped
from heldout.project.watching import watch, watched


def run(targets: list[str]) -> None:
    for name in mend():
        print(f"Mended {name}, which an interrupted run left cut short.")
    load_params()  # DVC stumbles over some faults, such as an @ in a name, before any stage could name them
    if not format_1.is_study():
        # DVC alone would say that all is up to date, which holds for the pinned versions only.
        check_pins(installed_versions({*NUMERICAL, *packages_last_stamped()}))
        watch(module for module in map(Path, watched()) if module.exists())

    folders = [str(Path(sys.executable).parent), sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]
    environment = os.environ | {"PATH": os.pathsep.join(folders), "DVC_NO_ANALYTICS": "1"}
    command = [sys.executable, "-m", "dvc", "repro", *targets]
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
        mend()
        raise


def _end(process: subprocess.Popen[bytes]) -> None:
    """End DVC with its stage and workers, as a kill would; every stage is written to survive that."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        dvc = psutil.Process(process.pid)
        dvc.suspend()  # so that it starts no further stage meanwhile
        for member in [*dvc.children(recursive=True), dvc]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()
