"""Read, edit and repair dvc.yaml and dvc.lock. None of this changes them while DVC runs.

`pipeline` reads and edits dvc.yaml, and `rewriting` brings it up to date for `heldout upgrade`. `lock` reads dvc.lock,
and `repair` restores it after a run was killed.
"""
