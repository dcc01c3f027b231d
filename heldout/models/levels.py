"""Which levels of a category a model gets to see apart, as decided on its training rows."""

import numpy as np

MANY_LEVELS = 32  # past which a category's rare levels are pooled
_FEWEST_ROWS = 5  # of a level that is not rare


def kept_levels(codes: np.ndarray, most: int | None) -> tuple[np.ndarray, bool]:
    """The level codes to keep apart, in rising order, and whether any other that was seen is pooled."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    seen = counts.nonzero()[0]
    if len(seen) <= MANY_LEVELS:
        return seen.astype(float), False
    commonest = np.argsort(-counts, kind="stable")[:most]
    kept = np.sort(commonest[counts[commonest] >= _FEWEST_ROWS])
    return kept.astype(float), len(kept) < len(seen)


def positions(codes: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Each code's position among the kept levels. Any other level comes one past them, and a gap two."""
    beyond = int(kept.max(initial=0)) + 1
    lookup = np.full(beyond + 2, len(kept))
    lookup[kept.astype(np.intp)] = np.arange(len(kept))
    lookup[-1] = len(kept) + 1
    return lookup[np.fmin(np.minimum(codes, beyond), beyond + 1).astype(np.intp)]
