"""plots/fingerprint.json: which format the results in git have, and what they were made from."""

from dataclasses import dataclass

import msgspec

from heldout.core.config import Params
from heldout.core.errors import HeldoutError
from heldout.core.files import write_json
from heldout.core.partition import Partitions
from heldout.core.stored import FORMAT, check_format
from heldout.data.sources.fetch import is_file, is_url
from heldout.inference.pairing import Pairing
from heldout.project import paths
from heldout.project.environment.library import exact_version
from heldout.project.environment.pins import parse_pins, read_pins
from heldout.project.migrations import format_1, format_2
from heldout.project.snapshot import WORKSPACE, Snapshot
from heldout.project.storage.tables import load_table
from heldout.project.tracking.digests import md5, params_digest
from heldout.project.tracking.pairing_keys import pairing_keys
from heldout.project.tracking.provenance import Provenance
from heldout.project.tracking.sources import as_path
from heldout.project.tracking.stamps import stamp_of


@dataclass(frozen=True)
class Fingerprint:
    format: int
    leader: str
    pairing_keys: list[str]  # see pairing_keys.py
    pairing: Pairing
    origin: Provenance


def write_fingerprint(params: Params, splits: Partitions, leader: str, pairing: Pairing) -> None:
    """Record the results that the score stage has just written."""
    stamp = stamp_of("score", params)
    copies = [(params.data.external, paths.RAW_EXTERNAL), (params.data.source, paths.RAW)]
    sources = {source: md5(copy.read_bytes()) for source, copy in copies if source}
    ours = {"heldout": exact_version()} if "heldout" in parse_pins(read_pins()) else {}
    origin = Provenance(
        params=params_digest(WORKSPACE.read_yaml(paths.PARAMS)),
        tables={as_path(source).as_posix(): digest for source, digest in sources.items() if is_file(source)},
        modules=stamp.files,
        versions=ours | stamp.versions,
        code=stamp.code,
        downloads={source: digest for source, digest in sources.items() if is_url(source)},
    )
    keys = pairing_keys(load_table(), splits, paths.RAW.read_bytes())
    write_json(paths.FINGERPRINT, Fingerprint(FORMAT, leader, keys, pairing, origin))


def read_fingerprint(snapshot: Snapshot = WORKSPACE, name: str = "the workspace") -> Fingerprint | None:
    """The fingerprint with today's fields, whichever release wrote it. None if the study was not run."""
    if not (content := snapshot.read(paths.FINGERPRINT)):
        return None
    try:
        fields = msgspec.json.decode(content, type=dict)
        version = check_format(fields["format"], f"{paths.FINGERPRINT.as_posix()} in {name}")
        if version <= 1:
            fields = format_1.migrate_fingerprint(fields, snapshot)
        if version <= 2:
            fields = format_2.migrate_fingerprint(fields)
        return msgspec.convert(fields, Fingerprint)
    except HeldoutError:
        raise
    except (ValueError, LookupError, TypeError, msgspec.MsgspecError):
        raise damaged(name) from None


def damaged(name: str) -> HeldoutError:
    """The error for results that cannot be read."""
    return HeldoutError(f"the files under plots/ in {name} are damaged. Run `heldout run` to write them again.")
