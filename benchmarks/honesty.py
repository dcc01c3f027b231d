"""Do intervals cover, how much wider are they than they must be, and do verdicts keep their error rates?

Many studies are drawn from each population in `honesty_cells`. The truth is the mean of their estimates, or for an
external table the fitted model's score on many fresh rows. The ideal interval reaches 1.96 standard deviations of the
estimates' errors to each side.

HELDOUT_TABLES names a folder of large tables to use as populations too, and HELDOUT_STUDIES sets the number of studies
in a cell. `honesty:sites,Regression` runs only the cells whose names hold one of those words.
"""

import itertools
import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import heldout
from benchmarks.honesty_cells import CELLS, EQUALS, WIDTH, MadeUp, RealTable, SimulatedStudy, real_cells
from heldout.core.config import parse_score
from heldout.core.predictions import Predictions
from heldout.inference import measures
from heldout.inference.comparisons import allows_verdicts
from heldout.inference.evaluation import ModelScores, score_model
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.intervals import NORMAL_QUANTILE
from heldout.inference.judging import Judge
from heldout.inference.pairing import Pairing, Version, changes
from heldout.splitting import design_of

Cell = MadeUp | RealTable

STUDIES, STUDIES_OF_DEFAULT_MODELS, STUDIES_OF_PREDICTION_INTERVALS = 300, 150, 40
_LEAST_DEFINED_SHARE = 0.25  # of the studies, that must define a figure for its coverage to say anything
_RATES = ("sensitivity", "specificity", "positive_predictive_value", "negative_predictive_value")
_EQUAL_WITHOUT_SIGNAL = ("roc_auc", "average_precision", "balanced_accuracy", "mcc")  # for the baseline and `useless`
_STANDING_METRICS = ("accuracy", "mae")  # besides the study's own

# A record is one claim of one study. Its kind is score, difference, standing, reference, baseline or diff.
_COLUMNS = ["study", "kind", "metric", "direction", "model", "other", "value", "low", "high", "verdict", "truth"]


def simulate(cell: Cell, studies: int, seed: int) -> pd.DataFrame:
    """The records of many studies."""
    rng = np.random.default_rng(seed)
    return pd.concat([records_of(cell, cell.study(rng)).assign(study=number) for number in range(studies)])


def records_of(cell: Cell, study: SimulatedStudy) -> pd.DataFrame:
    """Score and compare the models as `evaluate` does, but without the diagnostics, which take most of its time."""
    metric, metrics, rows, scores, baseline = _scores(cell, study)
    truths = study.fresh and _scores(cell, study.fresh)[3]
    records = []

    def record(kind: str, name: str, model: str, other: Any, figures: Sequence[Any], verdict: Any = None) -> None:
        truth = truths[model].estimates[name].value if truths and kind == "score" else None
        direction = metrics[name].direction if name in metrics else 1
        records.append((0, kind, name, direction, model, other, *figures, verdict, truth))

    def judge_of(models: Sequence[str]) -> Judge:
        influences = {model: scores[model].influences for model in models}
        return Judge(influences, baseline.influences, metrics, 0, allows_verdicts(rows.design, len(rows.sizes)))

    for model, scored in [*scores.items(), ("baseline", baseline)]:
        for name, estimate in scored.estimates.items():
            if not (truths and model == "baseline"):
                record("score", name, model, "", astuple(estimate))
    for model, run in study.runs.items():
        arguments = run.record, rows, metrics[metric], scores[model].estimates[metric]
        for estimate in list(dict(sorted(measures.importance(*arguments).items())).values())[:1]:
            record("score", "importance", model, "", astuple(estimate))
        for _, estimate in measures.learning_curve(*arguments)[:1]:
            record("score", "learning_curve", model, "", astuple(estimate))

    rivals = [model for model in scores if model != "useless"]
    pairs = [("a", "b"), ("c", "d"), ("e", "weaker")] if "a" in rivals else list(itertools.combinations(rivals, 2))
    families = {
        "difference": judge_of(rivals).on_every_metric(pairs),
        "reference": judge_of([model for model in rivals if model != "weaker"]).against(rivals[0]),
        "baseline": judge_of(["useless"]).against_baseline() if "useless" in scores and not truths else [],
        "diff": _as_diff_judges(study, metrics, rows, scores) if "a" in rivals else [],
    }
    for kind, comparisons in families.items():
        for pair in comparisons:
            record(kind, pair.metric, pair.first, pair.second, (pair.difference, pair.low, pair.high), pair.verdict)
    for models, name in itertools.product(cell.contests, {metric, *_STANDING_METRICS} & set(metrics)):
        if contest := judge_of(models or rivals).contest(name):
            for model, standing in contest.standings.items():
                record("standing", name, model, " ".join(contest.means), astuple(standing.gap), standing.verdict)
    return pd.DataFrame(records, columns=_COLUMNS).astype(dict.fromkeys(["value", "low", "high", "truth"], float))


def _scores(cell: Cell, study: SimulatedStudy) -> tuple[str, Any, HeldOutRows, dict[str, ModelScores], ModelScores]:
    table, scoring, score = study.table, study.table.task.scoring, parse_score(cell.score, study.table.task)
    metric, metrics = scoring.study_metrics(score)
    rows = HeldOutRows.of_trials(table, study.splits, design_of(table))
    entries = np.arange(len(rows.row)) if study.scored is None else np.flatnonzero(study.scored[rows.row])
    rows = rows.take(entries)

    def scored(trials: Any, fitted: bool) -> ModelScores:
        predictions = Predictions.joined(list(trials)).at_threshold(score.threshold).take(entries)
        return score_model(scoring, metrics, rows, predictions, fitted)

    baseline = [
        scoring.baseline(table, each.test if rows.design == "fixed" else each.train, len(each.test), score)
        for each in study.splits
    ]
    scores = {name: scored(run.trials, name not in table.supplied) for name, run in study.runs.items()}
    return metric, metrics, rows, scores, scored(baseline, fitted=True)


def _as_diff_judges(study: SimulatedStudy, metrics: Any, rows: HeldOutRows, scores: dict[str, ModelScores]) -> list:
    """Equal models as two versions of one, from what git would hold of them."""
    if rows.design == "fixed" or study.scored is not None:
        return []
    compared = {name: metric.info for name, metric in metrics.items() if metric.compared}
    versions = {}
    for model in EQUALS[:4]:
        influences = scores[model].influences
        pairing = Pairing(
            rows.table_rows,
            rows.test_share / (1 - rows.test_share),
            rows.design,
            {name: influence.row_effect for name, influence in influences.items()},
            {model: {name: influence.stratum_effects.tolist() for name, influence in influences.items()}},
            metrics=compared,
            trial_weights=rows.trial_weights.tolist(),
        )
        by_trial = {name: scores[model].by_trial[name] for name in compared} | {"trial": rows.starts}
        versions[model] = Version(model, by_trial, pairing)
    found = (changes({new: (versions[old], versions[new])}, study.table.task, 0) for old, new in ("ab", "cd"))
    return [pair for by_metric in found for by_model in by_metric.values() for pair in by_model.values()]


def with_truths(records: pd.DataFrame) -> pd.DataFrame:
    """Give scores and differences their truth, and add `model_truth`, which is signed so that higher is better."""
    records = records.reset_index(drop=True)
    records["equals"] = records.model.replace(dict.fromkeys(EQUALS, "equal"))
    scores = records[records.kind == "score"]
    truths = scores.truth.fillna(scores.groupby(["metric", "equals"]).value.transform("mean"))
    truths.index = pd.MultiIndex.from_frame(scores[["study", "metric", "model"]])
    of_model, of_other = (
        truths.reindex(pd.MultiIndex.from_frame(records[["study", "metric", side]])).to_numpy()
        for side in ("model", "other")
    )
    truth = np.where(records.kind == "score", of_model, of_model - np.where(records.kind == "diff", of_model, of_other))
    # Few events raise the mean of a useless model's average precision above the baseline's, which is no real gain.
    truth[(records.kind == "baseline") & records.metric.isin(_EQUAL_WITHOUT_SIGNAL)] = 0
    return records.assign(truth=truth, model_truth=of_model * records.direction)


def intervals(records: pd.DataFrame, sampled_share: float) -> pd.DataFrame:
    """The coverage and the width over the ideal, for each figure of each model or pair. Equal models are pooled."""
    claims = records[records.kind.isin(["score", "difference"]) & (records.model != "baseline")].dropna(subset="low")
    # Samples without replacement vary less than fresh tables would, by the finite population correction.
    error = (claims.value - claims.truth) / np.sqrt(1 - sampled_share)
    claims = claims.assign(
        error=error,
        width=claims.high - claims.low,
        covered=(claims.value - error).between(claims.low - 1e-12, claims.high + 1e-12),
        other=claims.other.replace(dict.fromkeys(EQUALS, "equal")),
    )
    figures = claims.groupby(["kind", "metric", "equals", "other"]).agg(
        coverage=("covered", "mean"), width=("width", "median"), spread=("error", "std"), studies=("study", "nunique")
    )
    figures = figures[figures.studies >= _LEAST_DEFINED_SHARE * records.study.nunique()].reset_index()
    family = np.select(
        [figures.kind == "difference", figures.metric.isin(_RATES), figures.metric.str.startswith("calibration")],
        ["difference", "rate", "calibration"],
        "score",
    )
    return figures.assign(family=family, width=figures.width / (2 * NORMAL_QUANTILE * figures.spread))


def verdict_rates(records: pd.DataFrame) -> dict[str, pd.Series]:
    """For each promise, its rate on each metric and, for standings, each number of models."""
    standings = records[records.kind == "standing"]
    contest = standings.groupby(["study", "metric", "other"]).model_truth
    is_top = standings.model_truth == contest.transform("max")
    standings = standings.assign(is_top=is_top, models=standings.other.str.count(" ") + 1)
    contest = standings.groupby(["study", "metric", "other"])
    standings = standings.assign(
        false_best=(standings.verdict == "best") & ~(is_top & (contest.is_top.transform("sum") == 1)),
        ruled_out=standings.verdict == "ruled out",
    )
    false_best = standings.groupby(["metric", "models", "other", "study"]).false_best.any()

    def falsely_better(kind: str) -> pd.Series:
        pairs = records[records.kind == kind]
        wrong = (pairs.verdict == "better") & (pairs.truth * pairs.direction <= 0)
        return wrong.groupby([pairs.metric, pairs.study]).any().groupby("metric").mean()

    diffs = records[records.kind == "diff"]
    return {
        "false best": false_best.groupby(["metric", "models"]).mean(),
        "best ruled out": standings[is_top].groupby(["metric", "models"]).ruled_out.mean(),
        "reference": falsely_better("reference"),
        "baseline": falsely_better("baseline"),
        "diff": diffs.verdict.isin(["better", "worse"]).groupby(diffs.metric).mean(),
        "found": _ruled_out_when_behind(records, standings),
    }


def _ruled_out_when_behind(records: pd.DataFrame, standings: pd.DataFrame) -> pd.Series:
    """How often a model is ruled out that is truly 2 to 4 standard errors behind the best."""
    scores = records[records.kind == "score"].pivot_table("value", "study", ["metric", "model"])
    rates = {}
    for (metric, models), contest in standings.groupby(["metric", "other"]):
        best = contest.groupby("model").model_truth.mean().idxmax()
        for model, of_model in contest[contest.model != best].groupby("model"):
            gaps = scores[metric, best] - scores[metric, model]
            if 2 <= abs(gaps.mean()) / gaps.std() <= 4:
                rates[metric, models, model] = of_model.ruled_out.mean()
    return pd.Series(rates, dtype=float)


def prediction_intervals(cell: MadeUp, studies: int, seed: int) -> tuple[float, float]:
    """The share of new rows that 90% prediction intervals hold: of all, and in the worst quarter of the predictions."""
    rng, by_quarter = np.random.default_rng(seed), []
    for _ in range(studies):
        table, fresh = (cell.draw(rng, cell.rows * times, cell.groups * times) for times in (1, 10))
        frame, new_rows = (pd.DataFrame(side.values[:, :WIDTH]).add_prefix("x") for side in (table, fresh))
        roles = {role: x for role, x in {"group": table.groups, "time": table.times}.items() if x is not None}
        keys = {role: role for role in roles} or {"independent": True}
        frame, models = frame.assign(label=table.target, **roles), {"linear": {"model": "linear"}}
        predictor = heldout.compare(frame, "label", regressors=models, score={"importance": False}, **keys).predictor()
        low, high = np.transpose(predictor.predict_interval(new_rows))
        held = (low <= fresh.target) & (fresh.target <= high)
        by_quarter.append([part.mean() for part in np.array_split(held[np.argsort(predictor.predict(new_rows))], 4)])
    return float(np.mean(by_quarter)), float(np.mean(by_quarter, axis=0).min())


HEADER = [
    *("Cell", "Coverage", "Of rates and calibration", "Without signal"),
    *("Width: score", "Difference", "Rates", "Calibration"),
    *("False best", "Best ruled out", "False win over reference", "Over baseline", "In diff", "Ruled out when behind"),
    "Prediction intervals",
]


def summary_row(figures: pd.DataFrame, rates: dict[str, pd.Series], worst: bool = True) -> list[str]:
    """The columns from Coverage to Ruled out when behind. Rates are of the worst figure, or else the median one."""
    lowest, highest = ("min", "max") if worst else ("median", "median")
    useless, is_main = figures["equals"] == "useless", figures.family.isin(["score", "difference"])
    coverage = [figures.coverage[flags].agg(lowest) for flags in (~useless & is_main, ~useless & ~is_main, useless)]
    widths = figures[~useless].groupby("family").width.median().reindex(["score", "difference", "rate", "calibration"])
    shares = [rate.agg("mean" if promise == "found" else highest) for promise, rate in rates.items()]
    return [*map(_percent, coverage), *("-" if np.isnan(x) else f"{x:.2f}" for x in widths), *map(_percent, shares)]


def _percent(share: float) -> str:
    return "-" if np.isnan(share) else f"{100 * share:.0f}"


def honesty(folder: Path, words: Sequence[str] = ("",)) -> Iterator[list[str]]:
    """The benchmark's section. A cell's seed comes from its name, so each can be run alone."""
    yield HEADER
    all_figures, all_rates = [], []
    for name, cell in (CELLS | dict(real_cells())).items():
        if not any(word in name for word in words):
            continue
        seed, usual = zlib.crc32(name.encode()), STUDIES_OF_DEFAULT_MODELS if "Default" in name else STUDIES
        records = with_truths(simulate(cell, int(os.environ.get("HELDOUT_STUDIES", usual)), seed))
        all_figures.append(intervals(records, cell.sampled_share))
        all_rates.append(verdict_rates(records))
        held = ()
        if isinstance(cell, MadeUp) and not cell.shares:
            held = prediction_intervals(cell, STUDIES_OF_PREDICTION_INTERVALS, seed)
        yield [name, *summary_row(all_figures[-1], all_rates[-1]), "; ".join(map(_percent, held)) or "-"]
    if all_rates:
        rates = {promise: pd.concat([one[promise] for one in all_rates], ignore_index=True) for promise in all_rates[0]}
        yield ["Median over all cells and figures", *summary_row(pd.concat(all_figures), rates, worst=False), "-"]
    if not os.environ.get("HELDOUT_TABLES"):
        yield ["skipped: real populations, since HELDOUT_TABLES names no folder", *[""] * (len(HEADER) - 1)]
