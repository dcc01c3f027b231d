import numpy as np
import pytest

from heldout.inference.comparisons import judge
from heldout.inference.pairing import Pairing, Version, change
from tests.inference.helpers import evaluated, risky_rows

OF_RELEASE_0_1_0 = Pairing(rows=300, labels="", splits="", test_to_train=0.25)


def stored(result, name, pairing):
    by_trial = {key: result.values(key) for key in result.trials if key != "train_accuracy"}
    return Version(name, by_trial | {"trial": np.arange(len(result.values("accuracy")))}, pairing)


def verdict_on(old, new, metric):
    noise, allowed = change(old, new, metric)
    return judge({("new", "old"): noise}, metric, 0.01, allowed)[0]


@pytest.mark.parametrize("release", ["0.1.0", "today"])
def test_a_change_that_only_trades_one_class_for_the_other_is_no_gain(release):
    labels = np.repeat([0, 1], [156, 144])
    study, _ = evaluated(labels, {"always": np.ones(300), "never": -np.ones(300)})
    effects = {name: result.share_effects for name, result in study.results.items()}
    pairing = OF_RELEASE_0_1_0 if release == "0.1.0" else Pairing(300, "", "", 0.25, "random", study.steps, effects)
    old, new = (stored(result, name, pairing) for name, result in study.results.items())
    old.by_trial["kappa"][:] = np.arange(20)  # or else these trials would pass for repeats of one split
    found = verdict_on(old, new, "accuracy")
    # The gap is the same in every trial, yet as uncertain as twice the share of a class.
    assert (found.verdict, found.high - found.difference) == (
        "cannot tell",
        pytest.approx(2.09 / np.sqrt(300), rel=0.02),
    )


@pytest.mark.parametrize(("sites", "expected"), [(2, "cannot tell"), (5, "better")])
def test_the_repeated_splits_of_release_0_1_0_count_once(sites, expected):
    labels, log_odds = risky_rows(300)
    study, _ = evaluated(labels, {"old": -log_odds, "new": log_odds}, groups=np.arange(300) % sites)
    once = [stored(result, name, OF_RELEASE_0_1_0) for name, result in study.results.items()]
    repeated = [
        Version(side.name, {key: np.resize(values, 20) for key, values in side.by_trial.items()}, side.pairing)
        for side in once
    ]
    assert change(*repeated, "roc_auc")[0].degrees == pytest.approx(sites - 1)
    assert verdict_on(*repeated, "roc_auc").verdict == expected
