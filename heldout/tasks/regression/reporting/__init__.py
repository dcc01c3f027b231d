"""What the report says and draws of regressors."""

from collections.abc import Mapping
from typing import ClassVar

from heldout.report.blocks import Block, Picture, Section, side_by_side
from heldout.report.contents import Contents
from heldout.report.reporting import Drawer, Reporting

_PREDICTED = (
    "The test rows are sorted by their prediction and put into bins of ten rows or more. On the diagonal, the "
    "predictions of a bin are right on average. Each bar is the 95% confidence interval of a bin's mean, and the "
    "band, which needs bins of over 20 rows, shows how far single rows scatter."
)
_RESIDUALS = (
    "A residual is the observed value minus the predicted one. Bands that widen show where the model is less sure, and "
    "a median away from 0 shows where it is off."
)


class RegressionReporting(Reporting):
    pictures = ("leaderboard", "trials", "predicted", "residuals")
    main_metrics = ("rmse", "mae", "r2")
    subgroup_metrics = ("rmse", "mae", "r2")
    baseline = "always predicts the mean"
    relative_forms: ClassVar[Mapping[str, str]] = {"rmse": "r2"}
    meanings: ClassVar[Mapping[str, str]] = {
        "rmse": "RMSE (root mean squared error) is the typical size of an error, in the label's units, with large "
        "errors counting most; lower is better.",
        "mae": "MAE (mean absolute error) is the average size of an error; lower is better.",
        "r2": "R2 is the share of the label's variance that the model explains: 1 is perfect, and 0 is no better than "
        "the mean.",
    }

    def drawers(self) -> Mapping[str, Drawer]:
        from heldout.tasks.regression.reporting.figures import DRAWERS

        return DRAWERS

    def sections(self, contents: Contents) -> list[Section]:
        name = contents.recommended
        pictures = side_by_side(
            Picture("predicted", _PREDICTED, name),
            Picture("residuals", _RESIDUALS, name),
            Picture("errors", "The most extreme residuals are left out, since each would be a single row.", name),
        )
        return [Section(f"The errors of {name}", [pictures])]

    def external_blocks(self, contents: Contents) -> list[Block | None]:
        name = contents.recommended
        return [side_by_side(Picture("external_predicted", name=name), Picture("external_residuals", name=name))]

    def methods(self, contents: Contents) -> list[str]:
        return ["Predictions were compared with the observed values within bins of the predictions."]
