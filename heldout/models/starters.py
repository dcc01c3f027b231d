"""The classifiers that `init` and `compare` start with."""

from typing import Any

from heldout.core.table import Table


def starter_classifiers(table: Table) -> dict[str, dict[str, Any]]:
    """Entries as in params.yaml. Each model sizes itself by its training rows, so they suit a table that grows.

    The stack comes last, so that it finds its members' work done.
    """
    # With more columns than rows, a net has too little to learn its first layer from.
    smooth = "kernel_ridge" if len(table.schema.features) > len(table.target) else "neural_net"
    return {name: {"model": name} for name in ("logistic", "boosting", "forest", smooth, "stack")}
