"""What was understood of a source, for the terminal and the report."""

from dataclasses import dataclass, field

from heldout.core.errors import listing
from heldout.core.privacy import count_text


@dataclass(frozen=True)
class Caveat:
    """Something that changes the meaning of a score."""

    fact: str  # in words that can stand in a paper
    advice: str = ""  # what the user can do about it

    def __str__(self) -> str:
        return f"{self.fact} {self.advice}".strip()


@dataclass
class Remarks:
    """The sentences for a Card, as they gather while a table is read. The Card says what each list is for."""

    notes: list[str] = field(default_factory=list)
    private_notes: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)


@dataclass(frozen=True)
class Shift:
    """How a feature differs between the study's table and the external one."""

    feature: str
    size: float  # the standardised difference; for categories and for gaps, that of the share that moved most
    change: str  # such as "higher" or "more often missing"


@dataclass(frozen=True)
class Card:
    """What was understood of the source. All but `private_notes` keeps to the privacy rule, and may be shared."""

    source: str
    about: str  # of a built-in table
    label: str
    label_summary: str  # such as "no (120) and yes (80); the positive class is yes"
    rows: int
    features: int
    notes: list[str]  # choices made in reading
    private_notes: list[str]  # notes that give a line, a cell or a small count, for the terminal only
    findings: list[str]  # what could have flattered a score, and what was done about it
    caveats: list[str]  # what changes the meaning of a score, with advice, for the verdict
    participants: list[list[str]]  # the rows by outcome, as text, header first
    external_rows: int = 0
    external_label_summary: str = ""
    shifts: list[Shift] = field(default_factory=list)  # the features that shifted, largest first
    limitations: list[str] = field(default_factory=list)  # the caveats without their advice, for the methods paragraph

    def describe(self, *, private: bool = False) -> list[str]:
        """The card as sentences. With `private` they include the private notes, and are for the terminal only."""
        sentences = [
            f"{self.source}: {self.rows:,} rows, {self.features:,} feature{'s' * (self.features != 1)}.",
            f"Label {self.label}: {self.label_summary}.",
            *self.notes,
            *(self.private_notes if private else []),
        ]
        if self.external_rows:
            sentences.append(f"The external table has {count_text(self.external_rows)} rows.")
        if self.shifts:
            shifted = listing((f"{shift.feature} ({shift.change})" for shift in self.shifts), 5)
            sentences.append(f"Features that differ in the external table: {shifted}.")
        return list(dict.fromkeys([*sentences, *self.findings, *self.caveats]))
