"""The figures and the offline page."""
