"""Classifiers, their preprocessing and their tuning."""
