import pytest
from pandas.testing import assert_frame_equal

import heldout
from tests.running.stand_ins import fits
from tests.studies import make_frame

COUNTED = {"model": "tests.running.stand_ins.Counted"}


@pytest.fixture
def count_fits(tmp_path_factory, monkeypatch):
    frame = make_frame(260, features=3).assign(kind=list("ab") * 130)

    def study(models):
        monkeypatch.setenv("SIGNS", str(folder := tmp_path_factory.mktemp("signs")))
        split = {"trials": 2, "learning_curve": [0.5]}
        found = heldout.compare(frame[:200], "label", classifiers=models, split=split, external=frame[200:])
        return found, len(fits(folder))

    return study


def test_a_member_that_is_also_a_model_of_the_study_is_fitted_once_and_the_stack_is_the_same(count_fits):
    alone, fits_alone = count_fits({"stack": {"model": "stack", "of": [COUNTED, "logistic"]}})
    both, fits_of_both = count_fits({"stack": {"model": "stack", "of": ["counted", "logistic"]}, "counted": COUNTED})
    assert fits_of_both == fits_alone
    for table in ("predictions", "importance", "learning_curve"):
        shared = getattr(both, table).query("classifier == 'stack'").reset_index(drop=True)
        assert_frame_equal(shared, getattr(alone, table), check_exact=True)
    assert both.external.brier["stack"] == alone.external.brier["stack"]


def test_a_stack_does_not_take_the_predictions_of_a_member_that_saw_other_columns(count_fits):
    stack = {"model": "stack", "without": ["x1"]}
    alone, _ = count_fits({"stack": stack | {"of": [COUNTED]}})
    both, _ = count_fits({"stack": stack | {"of": ["counted"]}, "counted": COUNTED})
    assert_frame_equal(both.predictions.query("classifier == 'stack'"), alone.predictions, check_exact=True)
