"""Metrics, curves, intervals, comparisons and the verdict."""
