"""`python -m benchmarks [SECTION...]` prints each section's table as Markdown, a row at a time.

`speed:script,million` runs only those lines of the section `speed`.
"""

import os
import pkgutil
import platform
import sys
import tempfile
from pathlib import Path

# Each takes a scratch folder and yields rows, the header first. Only the sections that are run are imported.
SECTIONS = {
    "speed": "speed:speed",
    "pipeline": "pipeline:against_baseline",
    "models": "models:against_peers",
    "shapes": "shapes:awkward_shapes",
    "quality": "quality:default_quality",
    "checks": "checks:checks",
    "honesty": "honesty:honesty",
}

requests = [argument.partition(":") for argument in sys.argv[1:] or SECTIONS]
if unknown := [name for name, _, _ in requests if name not in SECTIONS]:
    sys.exit(f"error: there is no section {unknown[0]}. Choose from {', '.join(SECTIONS)}.")
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name, _, lines in requests:
    print(f"\n## {name}\n", flush=True)
    section = pkgutil.resolve_name(f"benchmarks.{SECTIONS[name]}")
    with tempfile.TemporaryDirectory() as folder:
        for index, row in enumerate(section(Path(folder), lines.split(",")) if lines else section(Path(folder))):
            print("|", " | ".join(row), "|" + ("" if index else "\n|" + "---|" * len(row)), flush=True)
