"""A study on disk: where its files are, what they hold, and whether they are up to date.

paths, params   the name of every file, and the reading of params.yaml, which `validation` checks
storage/        the tables, splits and predictions that one stage hands to the next
results         with `report` and `metrics_folder`, the files that the user gets; `exports` opens a saved model
memo            the predictions of a stack's members, kept for the stack's stage
tracking/       what each result was made from, and so which stages must run again
environment/    the pinned packages
dvc_files/      reading, editing and repairing dvc.yaml and dvc.lock
scaffold        with `git_setup`, the files and settings of a new study
snapshot        a study's files at any commit, read through `programs`, which runs git and DVC
migrations/     opening the files of earlier releases
"""
