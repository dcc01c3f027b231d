"""What was understood of a source, for the terminal and the report."""

from dataclasses import dataclass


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

    @property
    def prevalence(self) -> float:
        """The event's share of the rows; with more classes, each one's on average."""
        counts = list(self.class_counts.values())
        return counts[1] / sum(counts) if len(counts) == 2 else 1 / len(counts)

    def describe(self) -> list[str]:
        counts = ", ".join(f"{name} ({count:,})" for name, count in self.class_counts.items())
        event = f" The positive class is {[*self.class_counts][1]}." if len(self.class_counts) == 2 else ""
        return [
            f"{self.source}: {sum(self.class_counts.values()):,} rows, {self.features:,} features.",
            f"Label {self.label}: {counts}.{event}",
            *self.notes,
            *self.findings,
        ]
