"""What the report needs from regression."""

from heldout.report.reporting import Reporting


class RegressionReporting(Reporting):
    pass
