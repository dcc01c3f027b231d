"""plots/fingerprint.json: which format the results are in, and what they were made from."""

from dataclasses import dataclass

import msgspec

from heldout.core.config import Params
from heldout.core.errors import HeldoutError
from heldout.core.files import write_json
from heldout.inference.pairing import Pairing
from heldout.project import format_1, paths
from heldout.project.inputs import input_files
from heldout.project.library import exact_version
from heldout.project.origin import Origin, Read, md5, params_digest
from heldout.project.pins import parse_pins, read_pins
from heldout.project.stamps import stamp_of
from heldout.project.versions import FORMAT, check_format


@dataclass(frozen=True)
class Fingerprint:
    format: int
    leader: str
    pairing: Pairing
    origin: Origin


def write_fingerprint(params: Params, leader: str, pairing: Pairing) -> None:
    stamp = stamp_of("score", params)
    tables = {file.as_posix(): md5(copy.read_bytes()) for file, copy in input_files(params.data).items()}
    ours = {"heldout": exact_version()} if "heldout" in parse_pins(read_pins()) else {}
    origin = Origin(params_digest(paths.PARAMS.read_bytes()), tables, stamp.modules, ours | stamp.versions, stamp.code)
    write_json(paths.FINGERPRINT, Fingerprint(FORMAT, leader, pairing, origin))


def read_fingerprint(read: Read, revision: str) -> Fingerprint | None:
    """In today's form, whichever release wrote it. None if the study was not run."""
    if not (content := read(paths.FINGERPRINT)):
        return None
    try:
        fields = msgspec.json.decode(content, type=dict)
        if check_format(fields["format"], f"{paths.FINGERPRINT.as_posix()} in {revision}") == 1:
            fields = format_1.fingerprint(fields, read)
        return msgspec.convert(fields, Fingerprint)
    except HeldoutError:
        raise
    except (ValueError, LookupError, TypeError, msgspec.MsgspecError):
        raise damaged(revision) from None


def damaged(revision: str) -> HeldoutError:
    return HeldoutError(f"the files under plots/ in {revision} are damaged. Run `dvc repro` to write them again.")
