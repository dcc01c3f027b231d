"""What reading a table needs from regression."""

from heldout.data.labelling import Labelling


class RegressionLabelling(Labelling):
    pass
