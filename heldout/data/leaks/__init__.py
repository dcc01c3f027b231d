"""Checks for data leakage: rows that depend on each other, and features that give the label away.

`check.check_leakage` is the way in.
"""
