"""`python -m benchmarks [SECTION...]` prints each section's table as Markdown."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import models, pipeline

SECTIONS = {"pipeline": pipeline.against_baseline, "models": models.against_peers, "interfaces": pipeline.interfaces}

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in sys.argv[1:] or SECTIONS:
    print(f"\n## {name}\n")
    with tempfile.TemporaryDirectory() as folder:
        for index, row in enumerate(SECTIONS[name](Path(folder))):
            print("|", " | ".join(row), "|" + ("" if index else "\n|" + "---|" * len(row)), flush=True)
