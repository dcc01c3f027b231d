"""Put the transformers of numbers, categories and text together."""

from typing import Any

import numpy as np

from heldout.core import limits
from heldout.core.inputs import Inputs
from heldout.core.stored import stored_as
from heldout.core.table import Table
from heldout.models.objective import Objective
from heldout.models.preprocessing.categories import MANY_LEVELS, LevelMeans, count_levels, level_encoder
from heldout.models.preprocessing.numbers import NumberTransformer
from heldout.models.preprocessing.recipe import Recipe
from heldout.models.preprocessing.text import TextTransformer
from heldout.models.sklearn_config import built_in_config

_FEWEST_GAPS = 5  # a column with this many missing cells gets a missing indicator
_SPARSE_CELLS = 500_000  # past which a sparse matrix that is mostly zeros repays its overhead
_DENSE_CELLS = 40_000_000  # of indicators, for a model that takes no sparse matrix


@stored_as("table_preprocessor")
class Preprocessor:
    """Its output holds the numbers, then indicators of gaps, then the categories, and last the text.

    Attributes
    ----------
    n_numbers : how many of the output's columns come from numbers
    is_code : flags of the output's columns that hold level codes, where the recipe has no onehot. They are
        the table's own, with NaN for a gap, unless `most_levels` has them numbered anew
    notes : sentences on the categories whose rarer levels had to be pooled
    """

    def fit_transform(self, table: Table, recipe: Recipe, objective: Objective, seed: int) -> Any:
        """Learn from the rows of `table`, and return their matrix: an array, or a scipy CSR matrix if `is_sparse`."""
        schema = table.schema
        is_category, is_text = schema.categorical, schema.text
        self.number_columns = np.flatnonzero(~is_category & ~is_text)
        self.numbers = NumberTransformer()
        self.encoders: list[tuple[np.ndarray, Any]] = []
        self.texts = {schema.features[j].name: TextTransformer() for j in np.flatnonzero(is_text)}
        self.notes: list[str] = []
        self.steps = sorted(recipe.steps)
        self.dtype = "float32" if recipe.robust else "float64"

        numbers = _columns(table.values, self.number_columns)
        blocks = [self.numbers.fit_transform(numbers, recipe)]
        self.n_numbers = blocks[0].shape[1]
        gaps = np.isnan(numbers).sum(axis=0) if recipe.robust else np.zeros(numbers.shape[1])
        self.gap_columns = self.number_columns[(gaps >= _FEWEST_GAPS) & (gaps < len(numbers))]
        blocks.append(np.isnan(table.values[:, self.gap_columns]))
        keeps_codes = "onehot" not in recipe.steps and recipe.most_levels is None
        self.code_columns = np.flatnonzero(is_category & keeps_codes)
        blocks.append(table.values[:, self.code_columns])
        if (is_category.any() and not keeps_codes) or self.texts:
            with built_in_config():
                blocks += [] if keeps_codes else self._fit_categories(table, recipe, objective, seed)
                reduce = recipe.reduces_text
                blocks += [text.fit_transform(table.given[name], reduce, seed) for name, text in self.texts.items()]

        rows, width = len(table.target), sum(block.shape[1] for block in blocks)
        n_codes = 0 if "onehot" in recipe.steps else is_category.sum()
        self.is_code = np.repeat([False, True, False], [self.n_numbers, n_codes, width - self.n_numbers - n_codes])
        indicators = sum(block.shape[1] for block in blocks if not isinstance(block, np.ndarray))
        is_mostly_zeros = indicators > 2 * max(MANY_LEVELS, len(schema.features))
        self.is_sparse = bool(recipe.takes_sparse and is_mostly_zeros and rows * indicators > _SPARSE_CELLS)
        if not self.is_sparse:
            limits.CELLS.check(rows * width, "the preprocessed table")
        return self._joined(blocks)

    def transform(self, inputs: Inputs) -> Any:
        blocks = [self.numbers.transform(_columns(inputs.values, self.number_columns))]
        blocks += [np.isnan(inputs.values[:, self.gap_columns]), inputs.values[:, self.code_columns]]
        if self.encoders or self.texts:
            with built_in_config():
                blocks += [encoder.transform(inputs.values[:, columns]) for columns, encoder in self.encoders]
                blocks += [text.transform(inputs.given[name]) for name, text in self.texts.items()]
        return self._joined(blocks)

    def unchanged_columns(self) -> list[int] | None:
        """The feature behind each column of the output, or None if the recipe or some text made new columns."""
        if self.steps not in ([], ["impute"]) or self.encoders or self.texts:
            return None
        return [*self.number_columns.tolist(), *self.code_columns.tolist()]

    def _fit_categories(self, table: Table, recipe: Recipe, objective: Objective, seed: int) -> list[Any]:
        """One encoder for the categories with few levels, and one for those with many."""
        counts = {j: count_levels(table.values[:, j]) for j in np.flatnonzero(table.schema.categorical).tolist()}
        few = np.array([j for j, (levels, _) in counts.items() if levels <= MANY_LEVELS], dtype=np.intp)
        many = np.setdiff1d(list(counts), few).astype(np.intp)
        onehot, blocks = "onehot" in recipe.steps, []
        if len(few):
            self.encoders.append((few, encoder := level_encoder(onehot, False, None)))
            blocks.append(encoder.fit_transform(table.values[:, few]))
        if len(many) and recipe.robust:
            # Of two classes, one's share says all that the other's does.
            targets = objective.as_matrix(objective.encode(table.target))
            targets = targets[:, 1:] if targets.shape[1] == 2 else targets
            self.encoders.append((many, means := LevelMeans()))
            blocks.append(means.fit_transform(table.values[:, many], targets, table, seed))
        elif len(many):
            most, rows = recipe.most_levels, len(table.target)
            if onehot and not recipe.takes_sparse and rows * sum(counts[j][1] for j in many) > _DENSE_CELLS:
                most = max(MANY_LEVELS, _DENSE_CELLS // (rows * len(many)))
            self.notes += [
                f"{table.schema.features[j].name} has more levels than the model can take, so the rarer were pooled."
                for j in many
                if most and counts[j][1] > most
            ]
            self.encoders.append((many, encoder := level_encoder(onehot, True, most)))
            blocks.append(encoder.fit_transform(table.values[:, many]))
        return blocks

    def _joined(self, blocks: list[Any]) -> Any:
        blocks = [block for block in blocks if block.shape[1]]
        if self.is_sparse:
            from scipy import sparse

            return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr", dtype=self.dtype)
        arrays = [block if isinstance(block, np.ndarray) else block.astype(self.dtype).toarray() for block in blocks]
        return arrays[0].astype(self.dtype, copy=False) if len(arrays) == 1 else np.hstack(arrays, dtype=self.dtype)


def _columns(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return values if len(positions) == values.shape[1] else values[:, positions]
