"""From a source file and its entry in params.yaml to a typed table and its card."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from heldout.base.errors import HeldoutError, listing
from heldout.config import ColumnName, Dataset
from heldout.readers.cells import Cells, Hints
from heldout.readers.formats import grid_from_frame, read_grid
from heldout.readers.names import find_column
from heldout.readers.spelling import is_number
from heldout.readers.trimming import empty_rows
from heldout.sources.builtin import ABOUT
from heldout.table.card import Card
from heldout.table.checks import find_copies, find_giveaways, find_subjects
from heldout.table.features import Column, LeftOut, read_feature
from heldout.table.labels import choose_classes
from heldout.table.levels import Levels, as_text, read_levels
from heldout.table.numbers import NumberReader
from heldout.table.typed import Feature, Schema, Table


def prepare(
    source: Any, dataset: Dataset, where: str, *, external: Any = None, subgroups: Sequence[ColumnName] = ()
) -> tuple[Table, Card]:
    """`source` and `external` are a file's bytes or a DataFrame. `where` is the dataset's key, for errors."""
    names = (dataset.label,) if isinstance(dataset.label, str) else ()
    hints = Hints(dataset.source, dataset.header, dataset.separator, dataset.sheet, dataset.label, names)
    grid = read_grid(source, hints) if isinstance(source, bytes) else grid_from_frame(source)

    def find(key: str, wanted: Iterable[int | str]) -> list[int]:
        return [find_column(grid.names, column, f"{where}.{key}", grid.source) for column in wanted]

    [label] = find("label", [dataset.label])
    group = find("group", [] if dataset.group is None else [dataset.group])
    drop, keep, categorical = (find(key, getattr(dataset, key)) for key in ("drop", "keep", "categorical"))
    for key, listed, others in [("group", group, [label]), ("drop", drop, [label, *keep]), ("keep", keep, [label])]:
        for column in set(listed) & set(others):
            role = "the label" if column == label else "listed under `keep`"
            raise HeldoutError(f"{where}.{key} lists {grid.title(column)}, which is {role}. Take it out.")
    markers = tuple(map(str, dataset.missing_markers))

    notes = list(grid.notes)
    levels = read_levels(grid.columns[label], markers)
    labelled = levels.codes >= 0
    if not labelled.all() and (unlabelled := int((~labelled & ~empty_rows(grid)).sum())):
        notes.append(f"Dropped {unlabelled:,} row{'s' * (unlabelled > 1)} without a label.")
    classes = choose_classes(Levels(levels.names, levels.codes[labelled]), [*map(str, dataset.positive)], where)
    grid = grid.take(labelled.nonzero()[0])
    for code in (np.bincount(classes.codes) == 1).nonzero()[0][:3].tolist():
        notes.append(_on_a_lone_row(grid, int((classes.codes == code).argmax()), classes.names[code]))

    reader = NumberReader(grid, markers)
    unused = {label, *drop, *group} - {*keep}
    read = {
        j: read_feature(reader, j, markers, j in keep, j in categorical)
        for j in range(len(grid.names))
        if j not in unused
    }
    left_out = {j: column for j, column in read.items() if isinstance(column, LeftOut)}
    used = {j: column for j, column in read.items() if isinstance(column, Column)}
    if not used:
        reasons = "".join(f" Left out {grid.title(j)}: {out.reason}." for j, out in [*left_out.items()][:5])
        raise HeldoutError(f"{grid.source} has no column to learn from.{reasons} Check `separator`, `drop` and `keep`.")

    schema = Schema(
        columns=tuple(grid.names),
        label_column=label,
        id_columns=tuple(sorted({*group, *drop, *(j for j, out in left_out.items() if out.is_id)})),
        features=_features(grid, used),
        classes=tuple(classes.names),
        missing_markers=markers,
        decimal_mark=reader.mark,
    )
    values = np.array([column.values for column in used.values()]).T
    copies = find_copies(values, schema.categorical)
    groups = _groups(grid, group[0], markers, where) if group else None
    table = Table(schema, values, classes.codes, _join(groups, copies))

    notes += [f"Left out {grid.title(j)}: {out.reason}." for j, out in left_out.items() if not out.is_id]
    if groups is not None:
        notes.append(f"The {groups.max() + 1:,} groups of {grid.title(group[0])} each stay on one side of a split.")
    findings = [_id_finding(grid, j, out, bool(group)) for j, out in left_out.items() if out.is_id]
    findings += _row_findings(table, copies, bool(group))
    counts = dict(zip(classes.names, np.bincount(classes.codes).tolist(), strict=True))
    about = ABOUT.get(dataset.source, "")
    return table, Card(dataset.source, about, grid.title(label), counts, len(used), notes, findings)


def _features(grid: Cells, used: dict[int, Column]) -> tuple[Feature, ...]:
    namesakes = Counter(grid.title(j) for j in used)
    return tuple(
        Feature(
            grid.title(j) + (f" (column {j + 1})" if namesakes[grid.title(j)] > 1 else ""),
            j,
            column.levels,
            unit=column.unit,
        )
        for j, column in used.items()
    )


def _groups(grid: Cells, column: int, markers: tuple[str, ...], where: str) -> np.ndarray:
    codes = read_levels(grid.columns[column], markers).codes
    if (codes < 0).any():
        raise HeldoutError(
            f"{where}.group is {grid.title(column)}, but {grid.locate(int(codes.argmin()))} of {grid.source} has no "
            "value there, so its subject could stand on both sides of a split. Fill it in, or remove the row."
        )
    return codes


def _join(groups: np.ndarray | None, copies: np.ndarray | None) -> np.ndarray | None:
    """Units that keep both whole: two groups that share a copied row become one."""
    if groups is None or copies is None:
        units = copies if groups is None else groups
        return None if units is None else units.astype(np.int32)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = groups.max() + copies.max() + 2
    links = coo_array((np.ones(len(groups)), (groups, groups.max() + 1 + copies)), shape=(size, size))
    return connected_components(links, directed=False)[1][groups].astype(np.int32)


def _on_a_lone_row(grid: Cells, row: int, label: str) -> str:
    """A note on a class of one row, which is often no data at all."""
    columns = [as_text(column).to_pylist() for column in grid.columns] if row == 0 and len(grid) > 10 else []
    if len(columns) > 1 and all(cells.count(cells[0]) == 1 and not is_number(cells[0]) for cells in columns):
        raise HeldoutError(
            f"{grid.locate(0)} of {grid.source} looks like a second header: none of its cells, such as {label!r}, "
            "occurs again. Remove it."
        )
    return f"The class {label!r} has one row, on {grid.locate(row)}. If that is a slip or no data, correct it."


def _id_finding(grid: Cells, column: int, out: LeftOut, grouped: bool) -> str:
    finding = f"Left out {grid.title(column)}: {out.reason} (`keep` overrides)."
    if out.repeats and not grouped:
        finding += f" It repeats: if rows with one value are one subject, set `group: {grid.title(column)}`."
    return finding


def _row_findings(table: Table, copies: np.ndarray | None, grouped: bool) -> list[str]:
    findings, rows = [], np.arange(len(table.labels))
    if copies is not None:
        rows = np.unique(copies, return_index=True)[1]
        findings.append(
            f"Repeated rows: {len(copies) - len(rows):,} of {len(copies):,} have the same features as an earlier "
            "row. Copies stay on one side of each split."
        )
    if giveaways := find_giveaways(table.values, table.labels, rows):
        names = listing(table.schema.features[j].name for j in giveaways)
        findings.append(
            f"{names} {'alone predicts' if len(giveaways) == 1 else 'each predict'} the label almost perfectly "
            f"(balanced accuracy {min(giveaways.values()):.2f}). `drop` a column that is known only after the outcome."
        )
    if not grouped and (subjects := find_subjects(table.values, table.labels, rows, table.schema.categorical)):
        name = table.schema.features[subjects[0]].name
        findings.append(
            f"Rows with the same {name} have the same label. If they are one subject's rows, every score is too "
            f"good until you set `group: {name}`."
        )
    return findings
