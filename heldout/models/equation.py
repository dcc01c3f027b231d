"""A linear model's equation, in the table's own units."""

from dataclasses import dataclass, replace
from typing import Self

from heldout.core.config import ModelEntry
from heldout.core.table import Table
from heldout.models.fitted import FittedModel

INTERCEPT = "(intercept)"


@dataclass(frozen=True)
class Term:
    """One summand. A row's `outcome` is the sum, over that outcome's terms, of coefficient times value."""

    outcome: str  # such as "log odds of yes", "log odds of b against a", "margin for yes" or the label's name
    name: str  # "(intercept)", "age", "ward = north" (1 or 0) or "dose is missing" (1 or 0, with dose then 0)
    coefficient: float
    low: float | None = None  # the 95% confidence interval, where one holds
    high: float | None = None
    unit: str = ""  # of a number
    reference: str = ""  # of a level: the level of its column that has no term
    is_private: bool = False  # whether it rests on so few rows that it stays out of git and the report


@dataclass(frozen=True)
class Equation:
    terms: list[Term]
    is_log_odds: bool  # so that exp(coefficient) is an odds ratio
    is_penalised: bool  # so that the coefficients are shrunk towards 0
    terms_left_out: int = 0

    def shareable(self) -> Self:
        """Without the private terms."""
        shown = [term for term in self.terms if not term.is_private]
        return replace(self, terms=shown, terms_left_out=self.terms_left_out + len(self.terms) - len(shown))


def may_have_equation(entry: ModelEntry, table: Table) -> bool:
    """Whether a fit on all rows is worth making for `equation_of`."""
    return False


def equation_of(fitted: FittedModel, table: Table) -> Equation | None:
    """The equation of a model that was fitted on `table`, or None if it is not linear in the table's columns."""
    return None
