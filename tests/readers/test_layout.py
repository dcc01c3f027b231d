"""The table is found among titles, headers, totals and notes, and no row of data is lost."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest

from heldout import HeldoutError
from tests.readers.files import cells_of, texts, workbook_of

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]


def saved_forms(rows):
    """The rows in each separator, quoting and encoding, packed, and as a workbook."""
    for separator in ",;\t| ":
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
            out = io.StringIO()
            csv.writer(out, delimiter=separator, quoting=quoting).writerows(rows)
            yield from (out.getvalue().encode(encoding) for encoding in ENCODINGS)
    yield gzip.compress(out.getvalue().encode("utf-8-sig"))
    yield b"\xfe\xff" + out.getvalue().encode("utf-16-be")
    yield workbook_of(one=rows)


@pytest.mark.parametrize("first", ["#", "#id", "# of visits", "_", "_id", "__index", "%", "% change", "€"])
@pytest.mark.parametrize("mark", ["", "#"], ids=["plain rows", "rows that start with #"])
@pytest.mark.parametrize("label", ["décès", 4])
def test_the_first_character_changes_nothing(first, mark, label):
    header = [first, "âge", "rythme", "décès"]
    rows = [[f"{mark}{i}", str(40 + i % 7), ["régulier", "irrégulier"][i % 2], str(i % 3 // 2)] for i in range(12)]
    expected = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
    for content in saved_forms([header, *rows]):
        assert texts(cells_of(content, label)) == expected, content[:60]


@pytest.mark.parametrize("label", ["y", 3])
def test_a_table_of_words_may_start_with_a_hash(label):
    rows = [["#tag", "size", "y"], *([["#red", "big", "no"], ["blue", "small", "yes"], ["#red", "small", "no"]] * 4)]
    for content in saved_forms(rows):
        cells = cells_of(content, label)
        assert (cells.names, len(cells)) == (rows[0], 12), content[:60]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("opening", ["# relevé, été 2024\n#\n", "#relevé\n", "_relevé_\n", "# "])
def test_a_comment_comes_first_in_any_encoding(encoding, opening):
    cells = cells_of((opening + "âge,taille,y\n" + "1,2,oui\n3,4,non\n" * 5).encode(encoding))
    assert (cells.names, len(cells)) == (["âge", "taille", "y"], 10)


def test_a_first_row_of_data_may_start_with_a_hash():
    assert len(cells_of("#7,1.5,no\n" + "A8,2.5,yes\nA9,3.5,no\n" * 5, 3)) == 11


def test_another_code_page_is_named_as_the_cause():
    with pytest.raises(HeldoutError, match="Name its encoding"):
        cells_of(("年龄,结果\n" + "1,是\n2,否\n" * 9).encode("gbk"), "结果")


def people(rows=40):
    rng = np.random.default_rng(0)
    numbers = {"a": rng.normal(50, 9, rows).round(2), "b": rng.normal(5, 1, rows).round(2)}
    return pd.DataFrame({"name": [f"P{i}" for i in range(rows)]} | numbers | {"y": rng.normal(9, 2, rows).round(1)})


@pytest.mark.parametrize("name", ["SD", "Max", "Min", "Total", "Sum", "Mean", "Count", "N"])
@pytest.mark.parametrize("rows", [3, 40])
@pytest.mark.parametrize("y", [None, "yes", 1], ids=["numeric label", "words", "0 and 1"])
def test_a_last_row_named_like_a_statistic_is_data(name, rows, y):
    frame = people(rows) if y is None else people(rows).assign(y=y)
    frame.loc[rows - 1, "name"] = name
    assert texts(cells_of(frame.to_csv(index=False)))["name"] == frame.name.tolist()


@pytest.mark.parametrize("footer", [["sum"], ["mean", "std"], ["min", "max"], ["count", "median", "sum"]])
@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_rows_of_statistics_are_skipped(footer, options):
    frame = people().set_index("name")
    statistics = frame.agg(footer).round(2).rename({"sum": "Total", "std": "SD", "mean": "Average:"})
    cells = cells_of(pd.concat([frame, statistics]).to_csv(**options))
    assert len(cells) == 40
    assert "totals below the table" in cells.notes[0]


AMOUNTS = {
    "dollars": lambda amount: f"{'-' * (amount < 0)}${abs(amount):,}",
    "rupees": lambda amount: f"₹{amount:,}",
    "yen": lambda amount: f"\uffe5{amount:,}",
    "French euros": lambda amount: f"{amount:,}\xa0€".replace(",", "\u202f"),
    "Swedish": lambda amount: f"{amount:,}".replace(",", "\xa0").replace("-", "\u2212"),
    "accountants": lambda amount: f"(${-amount:,})" if amount < 0 else f"${amount:,}",
    "Excel's accounting": lambda amount: f" $({-amount:,})" if amount < 0 else f" ${amount:,} ",
    "kilograms": lambda amount: f"{amount} kg",
}


def ledger(form):
    """A header and 40 rows of amounts, a few of them negative, and then their totals."""
    amounts = people()[["a", "y"]].mul(1000).astype(int).mul(np.resize([1] * 7 + [-1], 40), axis=0)
    amounts.loc["Total"] = amounts.sum()
    return amounts.map(AMOUNTS[form]).rename(lambda row: row if row == "Total" else f"P{row}").rename_axis("name")


@pytest.mark.parametrize("form", AMOUNTS)
def test_totals_are_skipped_however_amounts_are_written(form):
    assert texts(cells_of(ledger(form).to_csv()))["name"] == [f"P{i}" for i in range(40)]


@pytest.mark.parametrize("form", ["dollars", "rupees", "yen", "French euros"])
def test_words_above_amounts_in_any_currency_are_a_header(form):
    assert cells_of(ledger(form)[:-1].to_csv(), 3).names == ["name", "a", "y"]


@pytest.mark.parametrize("form", AMOUNTS)
def test_a_last_row_of_amounts_named_like_a_statistic_is_data(form):
    assert len(cells_of(ledger(form)[:-1].rename({"P39": "Max"}).to_csv())) == 40


@pytest.mark.parametrize(
    "footer",
    [
        [["Checked by", None, None], [None, "the night", "shift"]],
        [[None] * 3, ["Source: the ward's records", None, None], ["* estimated", None, None]],
    ],
)
def test_notes_below_the_table_are_skipped_and_not_quoted(footer):
    rows = [["a", "b", "y"], *([i, i / 4, ["no", "yes"][i % 2]] for i in range(20)), *footer]
    for content in workbook_of(one=rows), pd.DataFrame(rows).to_csv(index=False, header=False):
        cells = cells_of(content)
        assert texts(cells)["a"] == [str(i) for i in range(20)]
        assert cells.notes[-1] == "Skipped 2 rows of notes or totals below the table."


@pytest.mark.parametrize("last", ["P9,,", "P9,unknown,no", ",unknown,no", "P9,12a,maybe"])
def test_a_faulty_or_sparse_last_row_is_no_note(last):
    assert len(cells_of("id,a,y\n" + "".join(f"P{i},{i},no\n" for i in range(9)) + last)) == 10


def test_a_short_line_among_the_rows_is_an_error():
    with pytest.raises(HeldoutError, match=r"line 12 .* If it is a note, remove it"):
        cells_of("a,b,y\n" + "1,2,no\n" * 10 + "Second ward\n" + "1,2,no\n" * 10)


def test_the_sheet_with_the_label_is_read():
    about = [["field", "meaning", "rows"], ["y", "outcome", 20], ["a", "score", 20]]
    rows = [["a", "y"], *([i, i % 2] for i in range(20))]
    assert len(cells_of(workbook_of(cover=[["Audit"]], empty=[], about=about, rows=rows))) == 20
    assert len(cells_of(workbook_of(about=about, rows=rows))) == 20
    assert len(cells_of(workbook_of(first=rows[:9], rows=rows))) == 8
    with pytest.raises(HeldoutError, match=r"'May' and 'June' .* Pick one with `sheet`"):
        cells_of(workbook_of(about=about, May=rows, June=rows))


@pytest.mark.parametrize("ranks", [True, False])
def test_a_second_header_names_tick_boxes(ranks):
    lines = ["id,Drinks,,y,Rank,", ",Tea,Milk,Response,Tea,Milk"]
    lines += [f"{i},{'Tea' * (i % 2)},{'Milk' * (i % 3 > 0)},{['No', 'Yes'][i % 2]},1,2" for i in range(20)]
    width = 6 if ranks else 4
    cells = cells_of("\n".join(",".join(line.split(",")[:width]) for line in lines))
    assert cells.names == ["id", "Drinks: Tea", "Drinks: Milk", "y", "Rank: Tea", "Rank: Milk"][:width]
    assert len(cells) == 20


@pytest.mark.parametrize("rows", [1, 2, 5, 30])
def test_three_headers_are_found_however_few_the_rows(rows):
    header = "id,Q1,Q2,y\nResponse ID,Your age?,Pets?,Cycle?\n{id},{QID1},{QID2},{QID3}\n"
    cells = cells_of(header + "".join(f"R{i},{30 + i},2,1\n" for i in range(rows)))
    assert (cells.names, len(cells)) == (["id", "Q1", "Q2", "y"], rows)


def test_a_first_row_of_markers_is_no_header():
    assert len(cells_of("a,b\nunknown,unknown\n1,2\n3,4\n", "a")) == 3
