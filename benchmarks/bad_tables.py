"""Small tables in every format that heldout reads, with faults put in at random."""

import bz2
import gzip
import io
import lzma
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat

from tests.studies import make_frame

CELLS = [
    "", " ", "NA", "?", "nan", "inf", "-inf", "1e999", "1e99", "-1e99", "1e-320", "0", "-0", "1,5", "1.234.567", "12%",
    '"', '"a', 'a"b', "'", "'a'", "=1+1", "<b>", "#", "%", "{", "{9 9}", "é", "\0", "\n", "\r", "x" * 5000, "9" * 400,
    "\uff11", "\u0663", "Total", "label", "x1", "yes", "$3", "$4.1M", "\\", "\t", ";", "True", "1e", "+", ".", "None",
    "2020-01-01", "0000-00-00", "9999-12-31", "31/02/2020", "01/02/03", "25:61", "Jan 2020", "2020-01-01T10:00+99",
]  # fmt: skip
WORDS = ["pain", "fever", "after", "no", "mild", "chest", "night", "cough", "since", "Monday", "très", "痛", "<b>"]


def bad_frame(rng):
    """With a few columns besides the features, for keys such as `group`, `weight` and `column` to name."""
    shape = {"features": rng.choice([1, 2, 3, 3, 5, 30]), "classes": rng.choice([2, 2, 2, 3, 7])}
    shape |= rng.choice([{}, {}, {"gaps": 0.3}, {"gaps": 0.95}, {"levels": 3}])
    frame = make_frame(rng.choice([1, 3, 7, 12, 20, *[40, 100, 300] * 5]), **shape, seed=rng.randrange(1000))
    if rng.random() < 0.2:
        frame = rng.choice([frame.sort_values("label"), frame.loc[frame.index.repeat(3)]]).reset_index(drop=True)
    rows = frame.index
    if rng.random() < 0.3:
        frame["x1"] = rng.choice([0, 1e99, frame.label, rows * 1e-200, rows // 5, frame.label * 1e60, "a", np.nan])
    if rng.random() < 0.6:
        days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rows // rng.choice([1, 1, 7, 60]), "D")
        frame["when"] = rng.choice([days, days, days.strftime("%d/%m/%Y"), rows // 10])
        frame["site"] = rng.randrange(10**6) + rng.choice([rows % 2, rows % 5, rows // 3, frame.label, rows])
        frame[rng.choice(["id", "patient", "scan"])] = [f"S{row // 3}_{row % 3}" for row in rows]
    draw = np.random.default_rng(rng.randrange(1000))
    uniform = pd.Series(draw.random(len(rows)).round(3))
    if rng.random() < 0.3:
        amount = frame.label + uniform
        frame["label"] = rng.choice([amount] * 4 + [amount * 1e12, amount * 1e-9, -amount, (amount * 9).round()])
        frame.loc[0, "label"] = rng.choice([frame.label[0]] * 12 + [np.nan, np.inf, 1e99])
    if rng.random() < 0.3:
        weights = [0.5 + uniform] * 6 + [uniform.round(), uniform * 1e30, uniform**60, 1, 0, uniform - 0.1]
        frame["w"] = rng.choice([*weights, uniform.where(uniform > 0.1), frame.label])
    if rng.random() < 0.2:
        frame["guess"] = rng.choice([uniform] * 3 + [frame.label, uniform * 50 - 9, 0.5, uniform.round(), "a", np.nan])
    if rng.random() < 0.2:
        words = rng.choice([WORDS] * 3 + [CELLS, ["the", "a"], ["!", "?!"]])
        frame["note"] = [" ".join(rng.choices(words, k=rng.randrange(12))) for _ in rows]
    return frame


def odd_frame(frame, rng):
    """With the types, names and indexes that only a DataFrame can have."""
    column, rows = rng.choice(list(frame)), len(frame)
    changes = [
        lambda: frame.astype({column: rng.choice(["category", object, "string"])}),
        lambda: frame.assign(**{column: frame[column].astype(object).mask(frame.index % 9 == 0, rng.choice(CELLS))}),
        lambda: frame.assign(**{column: [rng.choice([[1], {}, b"\xff", None, 10**400, 1j, pd.NaT])] * rows}),
        lambda: frame.assign(
            odd=pd.Series(frame.index % 3, frame.index).astype(
                rng.choice([bool, "Int8", "float16", "m8[s]", "Sparse[int]", complex])
            )
        ),
        lambda: frame.assign(odd=rng.choice([pd.cut(frame.index, 2), pd.period_range("2020", periods=rows, freq="M")])),
        lambda: pa.Table.from_pandas(frame),
        lambda: frame.set_index(column, drop=rng.random() < 0.5),
        lambda: frame.rename(columns={"x1": rng.choice(["x2", "label", 0, None, ("a", "b"), ""])}),
        lambda: rng.choice([frame[:0], frame.label, frame.to_numpy(), frame.to_dict("list"), None, 3]),
    ]
    return rng.choice(changes)()


def bad_file(frame, rng):
    """The frame as a file's bytes."""
    form = rng.choice(["text"] * 8 + ["arff", *_WRITERS])
    if form in _WRITERS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"table.{form}")
            try:
                _WRITERS[form](frame, path)
            except pyreadstat.ReadstatError:  # Stata has no infinity
                frame.to_csv(path, index=False)
            data = path.read_bytes()
    else:
        data = _bad_text(frame, rng, form == "arff")
    data = rng.choice([bytes] * 12 + [gzip.compress, bz2.compress, lzma.compress, _zipped])(data)
    return damage_bytes(data, rng) if rng.random() < (0.4 if form in _WRITERS else 0.1) else data


_WRITERS = {
    "parquet": lambda frame, path: frame.to_parquet(path),
    "feather": lambda frame, path: frame.reset_index(drop=True).to_feather(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "json": lambda frame, path: frame.to_json(path, orient="records", date_format="iso"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", date_format="iso", lines=True),
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
}


def _zipped(data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("table"), data)
    return out.getvalue()


def _bad_text(frame, rng, is_arff):
    rows = [list(frame.columns), *frame.astype(str).fillna("").to_numpy().tolist()]
    for _ in range(rng.choice([0, 0, 1, 1, 3])):
        _damage_rows(rows, rng)
    separator = "," if is_arff else rng.choice(",,,;\t |")
    lines = [separator.join(row) for row in rows]
    if is_arff:
        kinds = ["numeric", "numeric", "integer", "string", "date", "{0,1} % levels", "{"]
        lines[:1] = ["@relation r", *(f"@attribute {name} {rng.choice(kinds)}" for name in frame.columns), "@data"]
    text = rng.choice(["\n", "\n", "\r\n", "\r"]).join(lines)
    return text.encode(rng.choice(["utf-8"] * 9 + ["utf-16", "cp1252", "shift_jis"]), errors="replace")


def _damage_rows(rows, rng):
    row = rng.choice([rows[0], rows[-1], rng.choice(rows), rng.choice(rows)])
    column, cell = rng.randrange(len(row)), rng.choice(CELLS)
    kind = rng.randrange(7)
    if kind < 3:
        row[column] = cell
    elif kind == 3:
        row[column:] = [cell] * rng.choice([1, 2, 40])
    elif kind == 4:
        rows.insert(rng.choice([0, rng.randrange(len(rows))]), rng.choice([[cell], list(row), [cell] * len(row)]))
    elif kind == 5:
        for other in rows[1 :: rng.choice([1, 2])]:
            other[min(column, len(other) - 1)] = cell
    elif len(rows) > 1:
        del rows[0]


def damage_bytes(data, rng):
    """Cut short, without its start, or with a few bytes overwritten."""
    place = rng.randrange(len(data) + 1)
    noise = rng.randbytes(rng.choice([1, 8]))
    overwritten = data[:place] + noise + data[place + len(noise) :]
    return rng.choice([data[:place], data[place:], overwritten, overwritten])
