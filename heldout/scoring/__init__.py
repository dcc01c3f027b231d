"""Metrics, curves, comparisons and data checks, on arrays."""
