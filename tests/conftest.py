import shutil

import hypothesis
import pandas as pd
import pytest

from tests.studies import ROOT, make_study, run

hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session")
def finished_study(tmp_path_factory):
    """The R study's four classifiers on the reference table, run and committed. Tests must not change it."""
    folder = tmp_path_factory.mktemp("finished") / "study"
    make_study(folder, pd.read_csv(ROOT / "tests/r_reference/table.csv"), zero_is_missing=["x3", "x4", "x6", "x8"])
    run(folder, "dvc", "add", "data/input/table.csv")
    run(folder, "dvc", "repro")
    run(folder, "git", "add", "--all")
    run(folder, "git", "commit", "--message", "Run the study")
    return folder


@pytest.fixture
def study(finished_study, tmp_path):
    return shutil.copytree(finished_study, tmp_path / "study")
