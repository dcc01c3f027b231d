"""`python -m benchmarks.kills [COUNT]`: kill `dvc repro` at random moments, and check what the next run leaves."""

import contextlib
import os
import random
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
        kills, ending = kills + 1, "killed"
        try:
            run(work, "dvc", "repro")
        except AssertionError as failure:
            # DVC rewrites these two in place, and refuses to start if one was cut short. No stage can prevent that.
            torn = next((name for name in ("dvc.lock", ".dvc/tmp/rwlock") if name in str(failure)), None)
            if torn is None or "Running stage" in str(failure):
                raise
            (work / torn).unlink()
            run(work, "dvc", "repro")
            ending += f" while DVC wrote {torn}, which had to be deleted,"
        found = results()
        if different := [name for name in expected | found if expected.get(name) != found.get(name)]:
            raise AssertionError(f"after a kill at {delay:.2f} s these differ: {different}")
        yield f"{kills}: {ending} at {delay:.2f} of {duration:.2f} s; the rerun is identical"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for line in survive_kills(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 50):
            print(line, flush=True)
