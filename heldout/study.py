"""What `heldout.compare` returns."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from heldout.core.config import Params
from heldout.core.table import Table
from heldout.data.card import Card
from heldout.inference.results import StudyResults
from heldout.inference.tables import result_tables
from heldout.report.summary import summary
from heldout.report.verdict import verdict
from heldout.running.runs import ModelRun
from heldout.splitting import Partition

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from heldout.predictor import Predictor
    from heldout.report.page import Report


class Study:
    """A finished comparison. Each DataFrame has the columns of the pipeline's file plots/NAME.csv."""

    def __init__(
        self,
        params: Params,
        table: Table,
        card: Card,
        splits: list[Partition],
        runs: dict[str, ModelRun],
        results: StudyResults,
    ):
        self._params, self._table, self._card = params, table, card
        self._splits, self._runs, self._results = splits, runs, results

    @property
    def verdict(self) -> str:
        """The outcome in plain sentences, a line each."""
        return "\n".join(verdict(self._params.task, self._results, self._card))

    @property
    def leader(self) -> str:
        """The name of the classifier with the best mean score. The verdict says whether its lead is real."""
        return self._results.ranking[0]

    @property
    def findings(self) -> list[str]:
        """What could have flattered a score, and what was done about it."""
        return list(self._card.findings)

    @property
    def notes(self) -> list[str]:
        """The choices made in reading the table, such as the columns that were left out."""
        return list(self._card.notes)

    @property
    def leaderboard(self) -> "DataFrame":
        """By classifier, best first: METRIC, METRIC_low and METRIC_high for each metric."""
        return self._frame("leaderboard").set_index("classifier")

    @property
    def comparisons(self) -> "DataFrame":
        """Each pair's difference and verdict on each metric. The baseline's rows have second = "baseline"."""
        return self._frame("comparisons")

    @property
    def trials(self) -> "DataFrame":
        """The metrics of each classifier in each trial."""
        return self._frame("trials")

    @property
    def external(self) -> "DataFrame":
        """As the leaderboard, on the `external` table. Empty without one."""
        return self._frame("external").set_index("classifier")

    @property
    def subgroups(self) -> "DataFrame":
        """As the leaderboard, within each level of the columns in score.subgroups."""
        return self._frame("subgroups")

    @property
    def thresholds(self) -> "DataFrame":
        """Sensitivity, specificity and their relatives at each threshold, with intervals."""
        return self._frame("thresholds")

    @property
    def importance(self) -> "DataFrame":
        """How far each classifier's ROC AUC falls when a column is shuffled among the test rows."""
        return self._frame("importance")

    @property
    def learning_curve(self) -> "DataFrame":
        """The study's metric by classifier and `share` of the training rows. Empty without split.learning_curve."""
        import pandas as pd

        columns = ["classifier", "share", *(self._results.metric + end for end in ("", "_low", "_high"))]
        rows = [
            [name, share, estimate.value, estimate.low, estimate.high]
            for name, result in self._results.results.items()
            for share, estimate in result.learning_curve
        ]
        return pd.DataFrame(rows, columns=columns)

    @property
    def predictions(self) -> "DataFrame":
        """Every held-out prediction. `row` counts the table's rows from 0, so `frame.iloc[row]` is that row."""
        from heldout.running.held_out import held_out_frame

        return held_out_frame(self._table, self._splits, self._runs, self._params.score.threshold)

    def predictor(self, name: str | None = None) -> "Predictor":
        """The leader, or the classifier of that name, fitted on all rows."""
        from heldout.predictor import fit_predictor

        return fit_predictor(name or self.leader, self._table, self._params)[0]

    def plot(self, kind: str, name: str | None = None) -> "Figure":
        """One of the report's figures, as a new matplotlib Figure to relabel or save.

        Without a `name`, it shows every model or, where there is room for only one, the leader.
        """
        return self._report().plot(kind, name)

    def report(self, path: str | os.PathLike[str] = "report.html") -> None:
        """Write the report: one page that needs no network."""
        from heldout.core.files import write_bytes

        write_bytes(Path(path), self._report().page().encode())

    def __repr__(self) -> str:
        return summary(self._params.task, self._results, self._card)

    def _repr_html_(self) -> str:
        return self._report().notebook_html()

    def _report(self) -> "Report":
        from heldout.data.columns.missing import mark_missing
        from heldout.project.environment.pins import installed_versions
        from heldout.project.tracking.stamps import NUMERICAL
        from heldout.report.page import Report

        marked = mark_missing(self._table, self._params.data, self._params.data_key)
        records = {name: run.record for name, run in self._runs.items()}
        return Report(self._params, marked, self._card, records, self._results, installed_versions(NUMERICAL))

    def _frame(self, name: str) -> "DataFrame":
        import pandas as pd

        header, rows = result_tables(self._table.task, self._results)[name]
        return pd.DataFrame(
            [[np.nan if row[key] is None else row[key] for key in header] for row in rows], columns=header
        )
