"""`python -m benchmarks [SECTION...]` prints each section's table as Markdown."""

import os
import pkgutil
import platform
import sys
import tempfile
from pathlib import Path

# Each is a generator of rows, the header first. They load on demand, so that one's imports slow no other.
SECTIONS = {
    "pipeline": "pipeline:against_baseline",
    "script": "pipeline:against_script",
    "release": "release:against_release",
    "growth": "pipeline:growth",
    "models": "models:against_peers",
    "interfaces": "interfaces:interfaces",
    "shapes": "shapes:awkward_shapes",
    "quality": "quality:default_quality",
    "honesty": "honesty:honesty",
}

if unknown := [name for name in sys.argv[1:] if name not in SECTIONS]:
    sys.exit(f"error: there is no section {unknown[0]}. Choose from {', '.join(SECTIONS)}.")
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in sys.argv[1:] or SECTIONS:
    print(f"\n## {name}\n")
    with tempfile.TemporaryDirectory() as folder:
        for index, row in enumerate(pkgutil.resolve_name(f"benchmarks.{SECTIONS[name]}")(Path(folder))):
            print("|", " | ".join(row), "|" + ("" if index else "\n|" + "---|" * len(row)), flush=True)
