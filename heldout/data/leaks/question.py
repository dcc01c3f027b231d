"""The question that heldout asks when a score depends on something that only the user can know."""

from heldout.core.errors import HeldoutError


class LeakageQuestion(HeldoutError):
    """The study stops until the user says whether the rows are independent. Each answer stands in backticks."""
