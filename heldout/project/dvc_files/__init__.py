"""Read, edit and mend dvc.yaml and dvc.lock. None of this changes them while DVC runs."""
