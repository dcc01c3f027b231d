"""Tell which classifier is really better on a table.

Every stage is a new process, so no `__init__` file in this package imports anything.
"""
