"""Tell which classifier is really better on a table.

The folders below have no `__init__.py`. Each would be one more dependency of most stages, and DVC reads and
rewrites all of them in dvc.lock after every stage.
"""
