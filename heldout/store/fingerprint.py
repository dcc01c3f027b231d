"""plots/fingerprint.json: which format the results are in, and what they were made from."""

from dataclasses import dataclass

from heldout.evaluation.pairing import Pairing
from heldout.store.versions import FORMAT


@dataclass(frozen=True)
class Fingerprint:
    pairing: Pairing
    format: int = FORMAT
