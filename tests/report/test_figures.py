"""Figures show the study's own numbers, and leave matplotlib as they found it."""

import io
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image
from sklearn.metrics import roc_curve

import heldout
from heldout.report.contents import PALETTE
from tests.report.helpers import BAYES, judged, page_of, prices, risks, svg_texts, with_predictions
from tests.studies import ROOT, run

COMMON = [
    "gaps",
    "leaderboard",
    "trials",
    "periods",
    "learning_curve",
    "importance",
    "dependence",
    "external",
    "external_gaps",
]
OF_CLASSIFIERS = ["roc", "precision_recall", "calibration", "leader_calibration", "decision", "distributions"]
OF_CLASSIFIERS += ["external_roc", "external_precision_recall", "external_calibration", "external_decision"]
OF_REGRESSORS = ["predicted", "residuals", "errors", "external_predicted", "external_residuals"]


def full_study(frame, **models):
    """With all that any figure needs."""
    frame = frame.assign(year=np.arange(len(frame)) % 8)
    split = {"trials": 3, "learning_curve": [0.5]}
    return heldout.compare(frame[:600], "label", **models, split=split, time="year", external=frame[600:])


@pytest.fixture(scope="module")
def classifiers():
    return full_study(risks(800), classifiers={"good": BAYES, "blind": BAYES | {"without": "log_odds"}})


@pytest.fixture(scope="module")
def regressors():
    return full_study(
        prices(800), regressors={"good": {"model": "linear"}, "blind": {"model": "linear", "only": "age"}}
    )


def pixels_of(png, colour):
    """How many pixels have this hue, however pale. Black, white and grey have none."""
    ink = 1 - np.asarray(Image.open(png).convert("RGB")).reshape(-1, 3) / 255
    ink, wanted = ink[ink.max(axis=1) > 0.1], 1 - np.array(to_rgb(colour))
    return np.count_nonzero(ink @ wanted > 0.995 * np.linalg.norm(ink, axis=1) * np.linalg.norm(wanted))


@pytest.mark.parametrize(
    ("task", "kind"),
    [("classifiers", kind) for kind in COMMON + OF_CLASSIFIERS]
    + [("regressors", kind) for kind in COMMON + OF_REGRESSORS],
)
def test_no_figure_is_blank(task, kind, request):
    figure, png = request.getfixturevalue(task).plot(kind), io.BytesIO()
    assert isinstance(figure, Figure)
    figure.legends.clear()  # or else its samples of colour would pass for data
    figure.savefig(png, dpi=80)
    assert pixels_of(png, PALETTE[0]) > 25


def test_the_pipelines_pictures_are_fit_for_print_and_not_blank(finished_study):
    pictures = [io.BytesIO(path.read_bytes()) for path in finished_study.glob("plots/*.png")]
    assert [round(Image.open(png).info["dpi"][0]) for png in pictures] == [300] * 6
    assert all(pixels_of(png, PALETTE[0]) > 500 for png in pictures)
    assert {"gaps", "roc", "leader_calibration", "risks"} <= {
        path.stem for path in finished_study.glob("plots/figures/*.svg")
    }


def test_the_chart_of_gaps_draws_the_leaderboards_intervals(classifiers):
    axes, board = classifiers.plot("gaps").axes[0], classifiers.leaderboard
    assert [label.get_text() for label in axes.get_yticklabels()] == list(board.index)
    drawn = [bar.get_segments()[0][:, 0] for bar in axes.collections]
    np.testing.assert_allclose(drawn, board[["gap_low", "gap_high"]], atol=1e-5)


def test_the_roc_curve_of_a_named_model_is_scikit_learns():
    frame = with_predictions(risks(500), {"good": 0, "poor": 2})
    curve, _guide = judged(frame).plot("roc", "poor").axes[0].lines
    false_positives, true_positives, _ = roc_curve(frame.label, frame.poor)
    x, y = curve.get_data()
    np.testing.assert_allclose(y[1:], np.interp(x[1:], false_positives, true_positives), atol=0.03)


def test_the_dependence_of_a_linear_model_has_its_slope(regressors):
    panel = regressors.plot("dependence").axes[0]
    assert panel.get_title() == "size"
    assert np.polyfit(*panel.lines[0].get_data(), deg=1)[0] == pytest.approx(3, abs=0.2)


def test_the_dependence_on_a_date_is_labelled_with_dates():
    frame = prices(200)
    frame["size"] = pd.Timestamp("2020-01-01") + pd.to_timedelta((frame["size"] * 10).round(), unit="D")
    study = heldout.compare(
        frame, "label", regressors={"linear": {"model": "linear"}}, split={"trials": 2}, keep="size"
    )
    labels = study.plot("dependence").axes[0].get_xticklabels()
    assert [label.get_text()[:5] for label in labels] == ["2020-"] * 2


def test_each_class_has_a_whole_histogram_of_risks(classifiers):
    histograms = [patch.get_data() for patch in classifiers.plot("risks").axes[0].patches]
    assert [bars.values @ np.diff(bars.edges) for bars in histograms] == pytest.approx([1, 1])
    negative, positive = (bars.values @ np.diff(bars.edges**2) / 2 for bars in histograms)  # the mean risks
    assert positive > negative + 0.1


def test_a_curve_that_lies_on_another_is_dashed():
    first, twin, _guide = judged(with_predictions(risks(200), {"first": 0, "twin": 0})).plot("roc").axes[0].lines
    assert (first.is_dashed(), twin.is_dashed()) == (False, True)


def test_a_figure_can_be_relabelled_and_shows_in_a_notebook(classifiers):
    figure = classifiers.plot("calibration", "good")
    figure.axes[0].set(title="Our model", xlabel="Risiko")
    assert {"Our model", "Risiko"} <= set(svg_texts(figure._repr_svg_()))
    assert classifiers.plot("calibration", "good").axes[0].get_title() == "Calibration of good"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["residuals"], "a classification study has no figure 'residuals'. Choose from gaps, .*roc"),
        (["roc", "god"], "no model 'god'. Did you mean 'good'"),
        (["external_roc"], "needs an external table"),
        (["importance"], "column of predictions"),
        (["gaps"], "needs two models"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(arguments, message):
    with pytest.raises(heldout.HeldoutError, match=message):
        judged(with_predictions(risks(200), {"good": 0})).plot(*arguments)


def test_names_with_dollars_or_in_other_scripts_are_drawn_as_they_are():
    names = {"size": "$x^$ \\frac", "age": "年齢 उम्र", "region": "_a\\$b"}
    frame = prices(200).rename(columns=names)
    figure = heldout.compare(frame, "label", regressors={"linear": {"model": "linear"}}, split={"trials": 2}).plot(
        "importance"
    )
    figure.savefig(io.BytesIO())  # a missing glyph would warn, and warnings fail the tests
    assert set(names.values()) <= set(svg_texts(figure._repr_svg_()))


@pytest.mark.parametrize("scale", [1e-7, 1e7])
def test_every_tick_states_its_value_whatever_the_labels_units(scale):
    study = heldout.compare(
        prices(200, scale), "label", regressors={"linear": {"model": "linear"}}, split={"trials": 2}
    )
    for kind in ("leaderboard", "predicted", "residuals"):
        figure = study.plot(kind)
        figure.draw_without_rendering()
        axes = figure.axes[0]
        assert [float(label.get_text().replace(",", "")) for label in axes.get_xticklabels()] == pytest.approx(
            axes.get_xticks(), rel=1e-6, abs=1e-9 * scale
        )


def test_the_page_has_the_same_bytes_under_any_settings_and_changes_none(tmp_path):
    study = judged(with_predictions(risks(200), {"good": 0, "poor": 2}))
    first = page_of(study, tmp_path)
    with matplotlib.rc_context({"font.size": 20, "lines.linewidth": 7, "svg.hashsalt": "mine", "text.usetex": True}):
        settings = matplotlib.rcParams.copy()
        assert page_of(study, tmp_path) == first
        study.plot("gaps")
        assert dict.items(matplotlib.rcParams) == dict.items(settings)


def test_the_verdict_needs_no_matplotlib_and_a_figure_no_pyplot():
    script = """
import sys
from tests.report.helpers import judged, risks, with_predictions
study = judged(with_predictions(risks(200), {"good": 0, "poor": 2}))
repr(study)
assert "matplotlib" not in sys.modules
study._repr_html_()
assert "matplotlib" in sys.modules and "matplotlib.pyplot" not in sys.modules
"""
    run(ROOT, sys.executable, "-c", script)
