"""What the report shows of a fitted model, besides a linear model's equation."""

from heldout.core.table import Table
from heldout.models.base import HIDDEN, Learned, Model
from heldout.models.disclosure import shown_cohorts, shown_columns
from heldout.models.fitted import FittedModel


def learned_by(fitted: FittedModel, table: Table) -> Learned:
    """What a model learned from the rows of `table`, as {quantity: {name: value}}. It is safe to share."""
    if type(fitted.model).learned is Model.learned:
        return {}
    schema, features = table.schema, None
    if fitted.preprocessor and (columns := fitted.preprocessor.unchanged_columns()) is not None:
        is_shown = shown_columns(table)
        features = [schema.features[j].name if is_shown[j] else HIDDEN for j in columns]
    classes = [name if shown else HIDDEN for name, shown in zip(schema.classes, shown_cohorts(table), strict=False)]
    return {
        quantity: {name: float(value) for name, value in values.items() if name != HIDDEN}
        for quantity, values in fitted.model.learned(features, classes).items()
        if HIDDEN not in quantity
    }
