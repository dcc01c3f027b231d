"""Splitting, tuning and running the trials of a study."""
