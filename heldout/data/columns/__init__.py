"""Turn a column's cells into numbers, dates, categories or text, and decide which columns are features.

- `roles` finds the columns that params.yaml names, and `features` decides what each other column is. It asks
  `identifiers` whether a column is an id, and `left_out` records why one is no feature.
- `numbers` (with `units`), `dates`, `levels` and `text` each read one kind of column. `faults` gathers their errors.
- `missing` marks zeros as missing values, and `subgroups` divides the rows by a column.
- `given` keeps a column in the form that a user's own estimator expects.
- For new rows, `matching` finds the study's columns, and `ranges` notices values that cannot be right.
"""
