"""What a set of results was made from, and whether the files beside them are still the same."""

from dataclasses import dataclass, field
from pathlib import Path

from heldout.project import paths
from heldout.project.dvc_files.lock import locked_outputs
from heldout.project.environment.pins import parse_pins
from heldout.project.snapshot import Snapshot
from heldout.project.tracking.digests import file_differs, params_digest


@dataclass(frozen=True)
class Provenance:
    """This is stored in plots/fingerprint.json, so its fields are a format."""

    params: str
    tables: dict[str, str]  # the MD5 of each table under data/input/, which its .dvc file holds as well
    modules: dict[str, str]  # the MD5 of the stages' scripts, and of each file in src/ if a result uses any
    versions: dict[str, str]
    code: str = ""  # a hash of the part of heldout that the scores depend on
    downloads: dict[str, str] = field(default_factory=dict)  # the MD5 of what each URL gave

    def first_change(self, snapshot: Snapshot) -> str | None:
        """The name of the first input that is no longer what it was."""
        if params_digest(snapshot.read_yaml(paths.PARAMS)) != self.params:
            return str(paths.PARAMS)
        for name, digest in (self.tables | self.modules).items():
            # Release 0.2.0 recorded modules outside the study too, which git cannot show.
            if not Path(name).is_absolute() and file_differs(Path(name), digest, snapshot):
                return name
        written = locked_outputs(snapshot)  # a stage of the user's may have made a table, which is then not in git
        if remade := [name for name, digest in self.tables.items() if written.get(name, digest) != digest]:
            return remade[0]
        pinned = parse_pins(snapshot.read(paths.PINS).decode("utf-8-sig", errors="replace"))
        moved = (package for package, version in self.versions.items() if pinned.get(package, version) != version)
        return next((f"the pin of {package}" for package in moved), None)
