"""What was understood of a source, for the terminal and the report."""

from dataclasses import dataclass, field

from heldout.core.errors import listing


@dataclass(frozen=True)
class Shift:
    """How a feature differs between the study's table and the external one."""

    feature: str
    size: float  # the standardised difference; for categories and for gaps, that of the share that moved most
    change: str  # such as "higher" or "more often missing"


@dataclass(frozen=True)
class Card:
    """What was understood of the source."""

    source: str
    about: str
    label: str
    class_counts: dict[str, int]
    features: int
    notes: list[str]  # choices made in reading
    findings: list[str]  # what could have flattered a score
    participants: list[list[str]] = field(default_factory=list)  # the rows by outcome, as text, header first
    external_counts: dict[str, int] = field(default_factory=dict)  # by class
    shifts: list[Shift] = field(default_factory=list)  # the features that shifted, largest first

    @property
    def prevalence(self) -> float:
        """The event's share of the rows; with more classes, each one's on average."""
        counts = list(self.class_counts.values())
        return counts[1] / sum(counts) if len(counts) == 2 else 1 / len(counts)

    def describe(self) -> list[str]:
        """The card as sentences."""
        counts = ", ".join(f"{name} ({count:,})" for name, count in self.class_counts.items())
        event = f" The positive class is {[*self.class_counts][1]}." if len(self.class_counts) == 2 else ""
        external = f"The external table has {sum(self.external_counts.values()):,} rows."
        if self.shifts:
            external += f" Shifted: {listing((f'{shift.feature} ({shift.change})' for shift in self.shifts), 5)}."
        return [
            f"{self.source}: {sum(self.class_counts.values()):,} rows, {self.features:,} features.",
            f"Label {self.label}: {counts}.{event}",
            *self.notes,
            *([external] if self.external_counts else []),
            *self.findings,
        ]
