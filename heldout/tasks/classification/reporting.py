"""What the report needs from classification."""

from heldout.report.reporting import Reporting


class ClassificationReporting(Reporting):
    pass
