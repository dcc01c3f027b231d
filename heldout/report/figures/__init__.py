"""The report's figures, as matplotlib `Figure` objects. Importing any module here imports matplotlib.

`scores` draws the models' scores, and `columns` what a model does with its features. Both use the layouts in `axes`
and the look in `style`. Each task has further figures, in `heldout/tasks/`.
"""
