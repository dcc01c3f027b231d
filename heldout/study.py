"""What `heldout.compare` returns, and `heldout.load` opens again."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pandas import DataFrame

from heldout.core.files import write_bytes
from heldout.data.columns.missing import mark_missing
from heldout.inference.tables import result_tables
from heldout.models.equation import equation_of
from heldout.project.storage.saved_params import refuse_unopened
from heldout.project.storage.saved_study import FinishedStudy, load_study, save_study
from heldout.report.summary import summary
from heldout.report.verdict import verdict
from heldout.running.held_out import held_out_frame
from heldout.running.inputs import table_for

if TYPE_CHECKING:
    # Printing a verdict should not have to wait for matplotlib.
    from matplotlib.figure import Figure

    from heldout.report.page import Report
    from heldout.running.predictor import Predictor


class Study:
    """A finished comparison. A DataFrame has the columns of the pipeline's file of its name, plots/NAME.csv."""

    def __init__(self, finished: FinishedStudy):
        self._study, self._results, self._task = finished, finished.results, finished.params.task

    @property
    def verdict(self) -> str:
        """The model to use and why, in plain sentences, one on each line."""
        return "\n".join(verdict(self._task, self._results, self._study.card))

    @property
    def leader(self) -> str:
        """The name of the model with the best mean score. Its standing says whether that lead is real."""
        return self._results.ranking[0]

    @property
    def recommended(self) -> str:
        """The name of the first listed model that scores within `rope` of the leader."""
        return self._results.recommended.name if self._results.recommended else self.leader

    @property
    def findings(self) -> list[str]:
        """What could have flattered a score or changed its meaning, and what was done about it."""
        return list(dict.fromkeys([*self._study.card.findings, *self._study.card.caveats]))

    @property
    def notes(self) -> list[str]:
        """The choices made in reading the table and in fitting, such as a column that was left out."""
        return [*self._study.card.notes, *self._study.card.private_notes, *self._fitting_notes()]

    @property
    def leaderboard(self) -> DataFrame:
        """By model, best first: METRIC, METRIC_low and METRIC_high for each metric, then its gap and standing."""
        return self._table("leaderboard").set_index(self._task.model_noun)

    @property
    def comparisons(self) -> DataFrame:
        """Each pair's difference and verdict on each metric. The baseline's rows have second = "baseline"."""
        return self._table("comparisons")

    @property
    def reference(self) -> DataFrame:
        """As `comparisons`, for each model against score.reference. Empty without one."""
        return self._table("reference")

    @property
    def trials(self) -> DataFrame:
        """The metrics of each model in each trial."""
        return self._table("trials")

    @property
    def external(self) -> DataFrame:
        """As the leaderboard, on the `external` table. Empty without one."""
        return self._table("external").set_index(self._task.model_noun)

    @property
    def subgroups(self) -> DataFrame:
        """The leaderboard's metrics within each level of the columns in score.subgroups."""
        return self._table("subgroups")

    @property
    def thresholds(self) -> DataFrame:
        """Sensitivity, specificity and their relatives at each threshold. Empty unless there are two classes."""
        return self._table("thresholds")

    @property
    def importance(self) -> DataFrame:
        """How much worse each model scores when a column is shuffled among the test rows."""
        return self._table("importance")

    @property
    def learning_curve(self) -> DataFrame:
        """The study's metric by model and `share` of the training rows. Empty without split.learning_curve."""
        columns = [self._task.model_noun, "share", *(self._results.metric + end for end in ("", "_low", "_high"))]
        rows = [
            [name, share, estimate.value, estimate.low, estimate.high]
            for name, result in self._results.results.items()
            for share, estimate in result.learning_curve
        ]
        return DataFrame(rows, columns=columns)

    @property
    def coefficients(self) -> DataFrame:
        """The equation of each linear model, fitted on all rows, in the table's units.

        A row's `outcome` is the sum of each term's value times its coefficient. Unlike the report, this has the terms
        that rest on few rows too.
        """
        study, rows = self._study, []
        for name in [name for name, run in study.runs.items() if run.record.equation]:
            equation = equation_of(self.predictor(name).fitted, table_for(name, study.table, study.params))
            rows += [
                [name, term.outcome, term.name, term.coefficient, term.low, term.high, term.unit, term.reference]
                for term in (equation.terms if equation else [])
            ]
        columns = [self._task.model_noun, "outcome", "term", "coefficient", "low", "high", "unit", "reference"]
        return DataFrame(rows, columns=columns).astype({"low": float, "high": float})

    @property
    def predictions(self) -> DataFrame:
        """Every held-out prediction. `row` counts the table's rows from 0, so `frame.iloc[row]` is that row."""
        study = self._study
        return held_out_frame(study.table, study.splits, study.runs, study.params.score.threshold)

    def predictor(self, name: str | None = None) -> "Predictor":
        """The leader, or the model of that name, fitted on all rows. It is a scikit-learn estimator."""
        from heldout.running.predictor import fit_predictor

        name = name or self.leader
        refuse_unopened(self._study.params.entry(name))
        return fit_predictor(name, self._study.table, self._study.params)[0]

    def plot(self, kind: str, name: str | None = None) -> "Figure":
        """One of the report's figures, as a new matplotlib Figure to relabel or save.

        Without a `name`, it shows every model or, where there is room for only one, the leader.
        """
        return self._report().plot(kind, name)

    def report(self, path: str | os.PathLike[str] = "report.html") -> None:
        """Write the report: one page that needs no network."""
        write_bytes(Path(path), self._report().page().encode())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the study to one file, for `heldout.load`. The file holds the table's rows."""
        save_study(self._study, Path(path))

    def __repr__(self) -> str:
        return "\n".join([summary(self._task, self._results, self._study.card), *self._fitting_notes()])

    def _repr_html_(self) -> str:
        return self._report().notebook_html()

    def _fitting_notes(self) -> list[str]:
        return list(dict.fromkeys(note for run in self._study.runs.values() for note in run.record.notes))

    def _report(self) -> "Report":
        from heldout.report.page import Report

        study = self._study
        marked = mark_missing(study.table, study.params.data, study.params.data_key)
        records = {name: run.record for name, run in study.runs.items()}
        return Report(study.params, marked, study.card, records, study.results, study.versions)

    def _table(self, name: str) -> DataFrame:
        header, rows = result_tables(self._task, self._results)[name]
        return DataFrame([[np.nan if row[key] is None else row[key] for key in header] for row in rows], columns=header)


def load(path: str | os.PathLike[str], trusted: Sequence[str] = ()) -> Study:
    """Open a study that `Study.save` wrote.

    Its figures open without running anything. To fit an estimator of your own again, as `predictor` does, its types
    must be among those that skops trusts or in `trusted`; the error gives the list.
    """
    return Study(load_study(Path(path), trusted))
