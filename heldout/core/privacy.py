"""What may be said of a table in files that people share."""

FEWEST_ROWS = 10  # that a level or a figure must rest on


def roughly(value: float, digits: int = 3) -> str:
    """A figure with so few digits that it is no one row's value."""
    return f"{float(f'{value:.{digits}g}') + 0.0:,.10g}"
