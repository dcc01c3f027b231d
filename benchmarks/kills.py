"""`python -m benchmarks.kills [COUNT]`: kill `dvc repro` at random moments, and compare what `heldout run` leaves."""

import contextlib
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.studies import ENVIRONMENT, make_frame, make_study, outputs, run, write_params


def survive_kills(folder, count, seed=0, **study):
    """Yield a line per kill. Each interrupts a run after a change of seed, so every stale file would show."""
    start, work = folder / "start", folder / "work"
    params = make_study(start, make_frame(2000), **study)
    run(start, "dvc", "repro")
    params["split"]["seed"] = 1
    params["datasets"]["table"]["drop"] = ["x8"]
    write_params(start, params)

    def reset():
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(start, work)

    def results():
        return outputs(work) | {"dvc.lock": (work / "dvc.lock").read_bytes()}

    reset()
    began = time.perf_counter()
    run(work, "dvc", "repro")
    duration, expected = time.perf_counter() - began, results()

    rng, kills = random.Random(seed), 0
    while kills < count:
        reset()
        delay = rng.uniform(0, duration)
        process = subprocess.Popen(
            ["dvc", "repro"],
            cwd=work,
            env=ENVIRONMENT,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        time.sleep(delay)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        if process.wait() == 0:
            continue
        kills += 1
        mended = re.findall(r"Mended (\S+),", run(work, "heldout", "run"))
        ending = f"killed while DVC wrote {' and '.join(mended)}," if mended else "killed"
        found = results()
        if different := [name for name in expected | found if expected.get(name) != found.get(name)]:
            raise AssertionError(f"after a kill at {delay:.2f} s these differ: {different}")
        yield f"{kills}: {ending} at {delay:.2f} of {duration:.2f} s; the rerun is identical"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for line in survive_kills(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 100):
            print(line, flush=True)
