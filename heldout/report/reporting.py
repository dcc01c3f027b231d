"""What the report needs from a task."""


class Reporting:
    """Implemented by each task in `heldout/tasks/`."""
