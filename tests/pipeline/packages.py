"""Stand-ins for installed packages."""

import shutil


def install(folder, package, version, source="", requires=()):
    """Put a package in a folder that goes on Python's path, in the place of any other version of it."""
    module = package.replace("-", "_")
    for earlier in folder.glob(f"{module}-*.dist-info"):
        shutil.rmtree(earlier)
    info = folder / f"{module}-{version}.dist-info"
    info.mkdir(parents=True)
    fields = ["Metadata-Version: 2.1", f"Name: {package}", f"Version: {version}"]
    (info / "METADATA").write_text("\n".join([*fields, *(f"Requires-Dist: {other}" for other in requires), ""]))
    if source:
        (folder / f"{module}.py").write_text(source)
        (info / "top_level.txt").write_text(module)
