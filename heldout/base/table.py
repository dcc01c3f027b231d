"""The typed table that every stage after `prepare` works on, and the card that describes it."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from heldout.base.columnar import read_note, read_parts, write_parts

_ROWS_PER_PART = 2**17


@dataclass(frozen=True)
class Feature:
    name: str
    column: int  # in the file, counted from 0
    levels: tuple[str, ...] = ()  # empty for numbers
    zero_is_missing: bool = False
    unit: str = ""  # that the cells were written with, such as kg or %


@dataclass(frozen=True)
class Schema:
    """How a file became a table, which is also how new rows must be read."""

    columns: tuple[str, ...]  # the file's own names; empty where it gives none
    label_column: int
    id_columns: tuple[int, ...]
    features: tuple[Feature, ...]
    classes: tuple[str, ...]  # of two, the second is the event
    missing_markers: tuple[str, ...]
    decimal_mark: str | None

    @property
    def categorical(self) -> np.ndarray:
        return np.array([bool(feature.levels) for feature in self.features])


@dataclass(frozen=True)
class Table:
    schema: Schema
    values: np.ndarray  # (rows, features), column by column in memory: numbers or level codes, NaN if missing
    labels: np.ndarray  # positions in schema.classes
    units: np.ndarray | None  # rows with one number stay on one side of every split

    def save(self, path: Path) -> None:
        columns = {"label": self.labels} | ({} if self.units is None else {"unit": self.units})
        columns |= dict(zip(_value_names(self.schema), self.values.T, strict=True))
        parts = (
            {name: column[start : start + _ROWS_PER_PART] for name, column in columns.items()}
            for start in range(0, len(self.labels), _ROWS_PER_PART)
        )
        write_parts(path, parts, msgspec.json.encode(self.schema))

    @classmethod
    def load(cls, path: Path, with_values: bool = True) -> "Table":
        schema = msgspec.json.decode(read_note(path), type=Schema)
        keys = list(read_parts(path, ["label", "unit"]))
        labels = np.concatenate([part["label"] for part in keys])
        units = np.concatenate([part["unit"] for part in keys]) if "unit" in keys[0] else None
        names = _value_names(schema) if with_values else []
        values = np.empty((len(names), len(labels)))
        for index, part in enumerate(read_parts(path, names) if names else []):
            values[:, index * _ROWS_PER_PART : (index + 1) * _ROWS_PER_PART] = [part[name] for name in names]
        return cls(schema, values.T, labels, units)


def _value_names(schema: Schema) -> list[str]:
    return [f"column_{feature.column + 1}" for feature in schema.features]


@dataclass(frozen=True)
class Digests:
    """Hashes by which two studies are known to have had the same rows, without keeping the rows."""

    source: str
    labels: str
    features: dict[str, str]


@dataclass(frozen=True)
class Card:
    """What was understood of the source."""

    source: str
    about: str
    label: str
    class_counts: dict[str, int]
    notes: list[str]  # choices made in reading
    findings: list[str]  # what could have flattered a score
    digests: Digests

    @property
    def prevalence(self) -> float:
        """The event's share of the rows; with more classes, each one's on average."""
        counts = list(self.class_counts.values())
        return counts[1] / sum(counts) if len(counts) == 2 else 1 / len(counts)

    def describe(self) -> list[str]:
        counts = ", ".join(f"{name} ({count:,})" for name, count in self.class_counts.items())
        event = f" The positive class is {[*self.class_counts][1]}." if len(self.class_counts) == 2 else ""
        return [
            f"{self.source}: {sum(self.class_counts.values()):,} rows, {len(self.digests.features):,} features.",
            f"Label {self.label}: {counts}.{event}",
            *self.notes,
            *self.findings,
        ]
