import csv
import io

import pytest

from heldout.core.files import csv_text, replacing


def written(cell):
    return list(csv.reader(io.StringIO(csv_text([cell], [[cell]]))))


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", "-cmd|x"])
def test_a_formula_stays_text(cell):
    assert written(cell) == [["'" + cell]] * 2


@pytest.mark.parametrize("cell", ["-1", "+", "-", "+1", "-1.5e-3", "+ve", "+/-", "<script>x</script>", "a$\\b", 'a,"b'])
def test_numbers_and_labels_are_never_altered(cell):
    assert written(cell) == [[cell]] * 2


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    def write_to_a_full_disk(path):
        with replacing(path) as partial:
            partial.symlink_to("/dev/full")
            partial.write_text("new")

    (tmp_path / "out").write_text("old")
    with pytest.raises(OSError, match="No space left"):
        write_to_a_full_disk(tmp_path / "out")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}
