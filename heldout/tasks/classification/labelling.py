"""What reading a table needs from classification."""

from heldout.data.labelling import Labelling


class ClassificationLabelling(Labelling):
    pass
