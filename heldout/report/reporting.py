"""What the report needs from a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, ClassVar

from heldout.inference.results import StudyResults
from heldout.report.blocks import Block, Section
from heldout.report.contents import Contents

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Draws one kind of figure, of the model with that name. Given None, it draws every model, or else the leader.
Drawer = Callable[[Contents, str | None], "Figure"]


class Reporting(ABC):
    """Implemented by each task in `heldout/tasks/`."""

    pictures: ClassVar[tuple[str, ...]]  # the kinds of figure that the pipeline also writes as plots/KIND.png
    main_metrics: ClassVar[tuple[str, ...]]  # shown beside the study's own metric on the leaderboard
    subgroup_metrics: ClassVar[tuple[str, ...]]  # and for each subgroup or period
    meanings: ClassVar[Mapping[str, str]]  # by metric: a sentence for a reader who has not met it
    baseline: ClassVar[str]  # completes "The baseline ignores the features, and ..."
    # By metric: another that is the same error, as a share of the baseline's.
    relative_forms: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def drawers(self) -> Mapping[str, Drawer]:
        """The task's own kinds of figure. This is the only method that may import matplotlib."""

    @abstractmethod
    def sections(self, contents: Contents) -> list[Section]:
        """The task's own sections of the page."""

    @abstractmethod
    def external_blocks(self, contents: Contents) -> list[Block | None]:
        """What the task adds to the section on the external table."""

    @abstractmethod
    def methods(self, contents: Contents) -> list[str]:
        """Sentences for the methods paragraph, on how the task's figures were worked out."""

    def cautions(self, results: StudyResults, name: str) -> list[str]:
        """Sentences on what the score of the recommended model, `name`, would hide."""
        return []

    def external_cautions(self, external: StudyResults, name: str) -> list[str]:
        """The same for its score on the external table. They stand in the methods paragraph too."""
        return []
