"""What fitting a model needs from a task."""


class Learning:
    """Implemented by each task in `heldout/tasks/`."""
