"""What reading a table needs from a task."""


class Labelling:
    """Implemented by each task in `heldout/tasks/`."""
