"""What fitting a model needs from a task."""

from typing import Any

from heldout.core.table import Table


class Learning:
    def default_entries(self, table: Table) -> dict[str, dict[str, Any]]:
        """The models that `init` and `compare` start with, as in params.yaml: simplest first, and the stack last."""
        # With more columns than rows, a net has too little to learn its first layer from.
        smooth = "kernel_ridge" if len(table.schema.features) > len(table.target) else "neural_net"
        return {name: {"model": name} for name in ("logistic", "boosting", "forest", smooth, "stack")}
