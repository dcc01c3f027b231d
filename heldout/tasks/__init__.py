"""All that depends on what is predicted. To add a task, write a folder like these and list it in TASKS."""

from heldout.core.task import Task
from heldout.tasks.classification import CLASSIFICATION
from heldout.tasks.regression import REGRESSION

# By name. Where the user names no task, the first that accepts the label column is taken.
TASKS: dict[str, Task] = {task.name: task for task in (CLASSIFICATION, REGRESSION)}
