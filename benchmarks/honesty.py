"""Do intervals cover, and do verdicts keep their error rates? Simulated studies, against truths from fresh rows.

`python -m benchmarks.honesty [WORD...]` runs only the cells whose names hold one of the words.
"""

import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import stdtrit

import heldout
from benchmarks.honesty_cells import CELLS, THRESHOLD, WIDTH, Cell
from heldout.inference.comparisons import judge
from heldout.inference.metrics import METRICS
from heldout.inference.pairing import Version, change, pairing_of
from heldout.inference.tables import TITLES
from heldout.running.measures import MEASURES
from heldout.splitting import FEW_GROUPS

STUDIES = 400
_FEWEST_STUDIES = 40  # that must define a figure, for its rate to say anything
_OLD_METRICS = ("accuracy", "balanced_accuracy", "roc_auc", "brier")  # those that release 0.1.0 gave intervals

# What one study showed, by check and then metric. It lacks an entry where the figure is undefined.
Checks = dict[tuple[str, str], float]


def simulate(cell: Cell, studies: int, seed: int) -> pd.DataFrame:
    """A row of checks for each of many studies."""
    rng = np.random.default_rng(seed)
    truths = None if cell.design == "external" else cell.truths(rng, studies)
    # Importance changes no score and takes a third of the time, so only some cells measure it.
    with mock.patch.dict(MEASURES, clear=not (cell.weaker or 0 < cell.groups <= FEW_GROUPS)):
        checks = pd.DataFrame([_check_one_study(cell, rng, truths) for _ in range(studies)], dtype=float)
    return checks.set_axis(pd.MultiIndex.from_tuples(checks.columns), axis=1).sort_index(axis=1)


def _check_one_study(cell: Cell, rng: np.random.Generator, truths: dict[str, pd.Series] | None) -> Checks:
    table, inside = cell.draw_study(rng)
    frame, split = cell.frame(table), {"seed": int(rng.integers(2**31))}
    keys: dict = {"independent": True}
    if table.groups is not None:
        frame, keys = frame.assign(site=table.groups), {"group": "site"}
    elif cell.design == "time":
        frame, keys = frame.assign(day=table.times), {"time": "day"}
    elif cell.design == "subgroup":
        frame = frame.assign(part=np.where(inside, "inside", "outside"))
        keys |= {"drop": ["part"], "score": {"subgroups": ["part"]}}
    elif cell.design == "external":
        keys |= {"external": cell.frame(cell.draw(rng, cell.rows, 0, elsewhere=True))}
        split |= {"trials": 1}
    if cell.weaker:
        split |= {"learning_curve": [0.5]}
    study = heldout.compare(frame, "label", classifiers=cell.classifiers(), split=split, **keys)

    if truths is None:
        truths = cell.scores_on_fresh_rows(rng, table, np.arange(cell.rows))
        there = study._results.external
        pairs = pd.DataFrame(there.comparisons + there.against_baseline)
        return _coverage(study.external, truths) | _verdicts(pairs, truths)
    if cell.design == "subgroup":
        return _coverage(study.subgroups.query("level == 'inside'").set_index("classifier"), truths)
    at_threshold = study.thresholds[study.thresholds.threshold == THRESHOLD].set_index("classifier")
    board = study.leaderboard.join([at_threshold.filter(like="net_benefit"), _points_of_curves(study)])
    checks = _coverage(board, truths) | _verdicts(study.comparisons, truths) | _from_trials(study, truths["first"])
    for column in study.importance.query(f"classifier == 'useless' and feature == 'x{2 * WIDTH}'").itertuples():
        checks["covered", "importance"] = column.low <= 0 <= column.high
    return checks


def _points_of_curves(study: heldout.Study) -> pd.DataFrame:
    """By classifier: the calibration curve at THRESHOLD, if it reaches there, and the learning curve's first point."""
    points: dict[str, dict[str, float]] = {}
    for name, result in study._results.results.items():
        own = points[name] = {}
        if result.calibration and result.calibration.curve:
            risks, *observed = np.transpose(result.calibration.curve)
            at_threshold = [np.interp(THRESHOLD, risks, line, np.nan, np.nan) for line in observed]
            own |= _with_interval("calibration_curve", at_threshold)
        if result.learning_curve:
            own |= _with_interval("learning_curve", astuple(result.learning_curve[0][1]))
    return pd.DataFrame(points.values(), index=list(points))


def _with_interval(figure: str, values: Iterable[float]) -> dict[str, float]:
    return dict(zip((figure, f"{figure}_low", f"{figure}_high"), values, strict=True))


def _coverage(board: pd.DataFrame, truths: dict[str, pd.Series]) -> Checks:
    checks = {}
    for name, check in (("first", "covered"), ("useless", "useless covered")):
        row = board.loc[name].to_dict()
        for figure, truth in truths[name].dropna().items():
            if not np.isnan(row.get(figure, np.nan)):
                checks[check, figure] = row[f"{figure}_low"] <= truth <= row[f"{figure}_high"]
    return checks | {
        ("width", key): board.loc["first", f"{key}_high"] - board.loc["first", f"{key}_low"] for key in METRICS
    }


def _verdicts(comparisons: pd.DataFrame, truths: dict[str, pd.Series]) -> Checks:
    """Each pair is judged as if it were the only one. Holm's correction can only make a winner rarer than that."""
    checks: Checks = defaultdict(float)
    for pair in comparisons.itertuples():
        gap = truths[pair.first][pair.metric] - truths[pair.second][pair.metric]
        judged, direction = pd.notna(pair.p_holm), METRICS[pair.metric].direction
        low, high = (pair.low, pair.high) if judged else (-np.inf, np.inf)
        least_gain = min(direction * low, direction * high)
        match pair.first, pair.second:
            case "first", "second":
                # Only on an external table do these two differ, as fitted. There, a wrong interval counts.
                checks["false winner", pair.metric] = not low <= gap <= high
            case "useless", "baseline":
                checks["false gain", pair.metric] = least_gain > max(0, direction * gap)
            case "first", rival:
                checks["false equivalent", f"{pair.metric} {rival}"] = -abs(gap) < low and high < abs(gap)
                if rival == "weaker":
                    checks["found", pair.metric] = least_gain > 0
    return dict(checks)


def _from_trials(study: heldout.Study, truth: pd.Series) -> Checks:
    """The methods that see only the trials' scores: `heldout diff`, release 0.1.0's formula and a plain t-test."""
    pairing, trials = pairing_of(study._table, study._splits, study._results), study.trials
    first, second = (
        Version(
            name,
            {key: own.to_numpy(float) for key, own in trials[trials.classifier == name].iloc[:, 1:].items()},
            pairing,
        )
        for name in ("first", "second")
    )
    checks = {}
    for metric in METRICS:
        noise, allowed = change(first, second, metric)
        checks["diff winner", metric] = judge({("", ""): noise}, metric, 0, allowed)[0].verdict != "cannot tell"
    for method, overlap in (("0.1.0", pairing.test_to_train), ("t-test", 0)):
        for metric in _OLD_METRICS:
            mean, reach = _t_interval(first.by_trial[metric], overlap)
            checks[f"{method} covered", metric] = abs(mean - truth[metric]) <= reach
            checks[f"{method} width", metric] = 2 * reach
            gap, reach = _t_interval(first.by_trial[metric] - second.by_trial[metric], overlap)
            checks[f"{method} winner", metric] = 0 < reach < abs(gap)
    return checks


def _t_interval(values: np.ndarray, overlap: float) -> tuple[float, float]:
    values = values[~np.isnan(values)]
    return values.mean(), stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) * np.sqrt(1 / len(values) + overlap)


def table_of_rates(rates: Iterable[tuple[str, pd.Series]]) -> Iterator[list[str]]:
    """Given each cell's means of its checks, a row for each with its worst metric, then the figures over all cells."""
    lowest = {
        "Coverage": "covered",
        "0.1.0": "0.1.0 covered",
        "t-test": "t-test covered",
        "No signal": "useless covered",
    }
    highest = {"False winners": "false winner", "0.1.0 ": "0.1.0 winner", "t-test ": "t-test winner"}
    highest |= {"In diff": "diff winner", "False gain": "false gain", "False equivalent": "false equivalent"}
    yield ["Cell", *lowest, "Slope", *map(str.strip, highest), "Notes"]
    cells = []
    for name, own in rates:
        cells.append(own)
        worst = [own[check].min() if check in own else np.nan for check in lowest.values()]
        worst.append(own.get(("covered", "calibration_slope"), np.nan))
        worst += [own[check].max() if check in own else np.nan for check in highest.values()]
        yield [name, *map(_percent, worst), _notes(own)]
    pooled = pd.concat(cells)
    levels = pooled.index.get_level_values(0)
    typical = [pooled[levels == check].median() for check in lowest.values()]
    typical.append(pooled[pooled.index == ("covered", "calibration_slope")].median())
    typical += [pooled[levels == check].mean() for check in highest.values()]
    yield ["All cells and metrics", *map(_percent, typical), "Median coverage, mean errors"]


def _percent(share: float) -> str:
    return "-" if np.isnan(share) else f"{100 * share:.1f}"


def _notes(rates: pd.Series) -> str:
    worst = str(rates["covered"].idxmin())
    notes = f"Lowest: {TITLES.get(worst, worst.replace('_', ' '))}"
    if "found" in rates:
        widening = (rates["width"] / rates["0.1.0 width"]).max()
        notes += f". Lead found in {rates['found', 'roc_auc']:.0%}; at most {widening:.2f} times 0.1.0's width"
    return notes


def honesty(folder: Path, names: Iterable[str] = CELLS) -> Iterator[list[str]]:
    """The benchmark's section. A cell's seed comes from its name, so each can be run alone."""
    simulated = ((name, simulate(CELLS[name], STUDIES, zlib.crc32(name.encode()))) for name in names)
    return table_of_rates((name, checks.dropna(axis=1, thresh=_FEWEST_STUDIES).mean()) for name, checks in simulated)


if __name__ == "__main__":
    for row in honesty(Path(), [name for name in CELLS if any(word in name for word in sys.argv[1:] or [""])]):
        print("|", " | ".join(row), "|", flush=True)
