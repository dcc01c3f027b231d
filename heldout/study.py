"""`heldout.compare`: the pipeline's chain of calls, with nothing written between them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from heldout.config import Params, parse_classifiers, parse_dataset, parse_score, parse_split
from heldout.evaluation.results import Results, evaluate
from heldout.evaluation.tables import result_tables
from heldout.evaluation.verdict import verdict
from heldout.models.starters import starter_classifiers
from heldout.resampling.parallel import run_study
from heldout.resampling.runs import Run
from heldout.resampling.splitters import Partition, draw_trials
from heldout.sources.fetch import fetch
from heldout.table.card import Card
from heldout.table.prepare import prepare
from heldout.table.typed import Table
from heldout.validation import validate

if TYPE_CHECKING:
    import pandas as pd

    from heldout.predictor import Predictor

_DATASET = "table"


def compare(
    data: Any,
    label: int | str,
    *,
    classifiers: Mapping[str, Any] | None = None,
    split: Mapping[str, Any] | None = None,
    score: Mapping[str, Any] | None = None,
    **dataset: Any,
) -> "Study":
    """Tell which classifier is really better on a table."""
    (source_name, source), (external_name, external) = _source(data), _source(dataset.get("external"))
    keys = dataset | {"source": source_name, "label": label, "external": external_name}
    params = Params(
        _DATASET, {_DATASET: parse_dataset(keys, "compare")}, {}, parse_split(split or {}), parse_score(score or {})
    )
    table, card = prepare(source, params.data, params.data_key, external=external, subgroups=params.score.subgroups)
    entries = starter_classifiers(table) if classifiers is None else classifiers
    entries = {name: entry if isinstance(entry, dict) else {"model": entry} for name, entry in entries.items()}
    params = replace(params, classifiers=parse_classifiers(entries, params.score))
    validate(params)
    splits = list(draw_trials(table, params.split))
    runs = run_study(table, params, splits)
    return Study(params, table, card, splits, runs, evaluate(table, splits, runs, params.score))


def _source(data: Any) -> tuple[str | None, Any]:
    if data is None:
        return None, None
    if isinstance(data, str | os.PathLike):
        return os.fspath(data), fetch(os.fspath(data))
    return "the DataFrame", data


@dataclass(frozen=True)
class Study:
    _params: Params
    _table: Table
    _card: Card
    _splits: list[Partition]
    _runs: dict[str, Run]
    _results: Results

    @property
    def verdict(self) -> str:
        return "\n".join(verdict(self._results))

    @property
    def leader(self) -> str:
        return self._results.ranking[0]

    @property
    def findings(self) -> list[str]:
        return list(self._card.findings)

    @property
    def leaderboard(self) -> "pd.DataFrame":
        return self._frame("leaderboard").set_index("classifier")

    @property
    def comparisons(self) -> "pd.DataFrame":
        return self._frame("comparisons")

    @property
    def trials(self) -> "pd.DataFrame":
        return self._frame("trials")

    @property
    def external(self) -> "pd.DataFrame":
        return self._frame("external").set_index("classifier")

    @property
    def subgroups(self) -> "pd.DataFrame":
        return self._frame("subgroups")

    @property
    def thresholds(self) -> "pd.DataFrame":
        return self._frame("thresholds")

    @property
    def importance(self) -> "pd.DataFrame":
        return self._frame("importance")

    def predictor(self, name: str | None = None) -> "Predictor":
        from heldout.predictor import fit_predictor

        return fit_predictor(name or self.leader, self._table, self._params)[0]

    def _frame(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        header, rows = result_tables(self._results)[name]
        return pd.DataFrame(
            [{key: float("nan") if row[key] is None else row[key] for key in header} for row in rows], columns=header
        )
