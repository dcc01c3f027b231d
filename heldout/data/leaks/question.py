"""The question that heldout asks when a score depends on something that only the user can know."""

from heldout.core.errors import HeldoutError
from heldout.data.leaks.suspicion import Suspicion


class LeakageQuestion(HeldoutError):
    """The study stops until the user says whether the rows are independent. Each answer stands in backticks."""


def ask(suspicion: Suspicion, plain_score: str, cautious_score: str, plain_answer: str, where: str) -> LeakageQuestion:
    """What was seen, both scores, and the line for each. The last line, which `init` replaces, says where that goes."""
    lines = [
        f"{where}.independent needs your answer, because data leakage may flatter every score.",
        f"{suspicion.description} {suspicion.caveat or ''}".strip(),
        "A quick model was cross-validated in two ways, which answer different questions:",
        f"  1. How well does a model predict {suspicion.plain_question}? {plain_score}. For this, set {plain_answer}.",
        f"  2. How well does it predict {suspicion.cautious_question}? {cautious_score}. "
        "For this, set `independent: false`.",
        "Paste your answer below the dataset's `label`. In Python it is an argument, such as independent=False.",
    ]
    return LeakageQuestion("\n".join(lines))
