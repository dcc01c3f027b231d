"""After an upgrade, a study may stop with a question that its earlier release answered by itself."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from heldout.core.config import Dataset, Params
from heldout.core.errors import HeldoutError
from heldout.core.table import Table
from heldout.data.card import Card
from heldout.data.leaks.question import LeakageQuestion
from heldout.project.migrations import format_2
from heldout.project.tracking.fingerprint import Fingerprint, read_fingerprint
from heldout.splitting import draw_trials

_Reader = Callable[[Dataset], tuple[Table, Card]]


@contextlib.contextmanager
def advice_on_old_splits(params: Params, read_table: _Reader) -> Iterator[None]:
    """If the block asks whether rows are independent, add which answer keeps the splits of the committed results."""
    try:
        yield
    except LeakageQuestion as question:
        earlier = read_fingerprint()
        if earlier is None or earlier.format >= 3:
            raise
        raise HeldoutError(f"{question}\n\n{_advice(earlier, params, read_table)}") from None


def _advice(earlier: Fingerprint, params: Params, read_table: _Reader) -> str:
    for answer, line in [(True, "independent: true"), (False, "independent: false")]:
        with contextlib.suppress(HeldoutError):
            table, _ = read_table(replace(params.data, independent=answer))
            if format_2.pairing_key(table.target, list(draw_trials(table, params.split))) in earlier.pairing_keys:
                return f"To keep the splits that the study had before the upgrade, use `{line}`."
    return (
        "Neither answer gives exactly the splits that the study had before the upgrade. If its old report says that "
        "rows were kept together, `independent: false` comes nearest to them. Otherwise `independent: true` does."
    )
