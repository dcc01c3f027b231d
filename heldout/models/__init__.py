"""Classifiers on arrays. Nothing here knows of files, DVC or params.yaml."""
