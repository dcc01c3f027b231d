"""From a user's file or DataFrame to a typed `Table`. `prepare` is the way in, and calls the rest in this order.

- `sources/` fetches the bytes, and `readers/` turns them into cells.
- `labelling` reads the label, and `rows` the weights, groups, times and folds.
- `columns/` decides what each other column is.
- `leaks/` checks for data leakage.
- `external` reads the external table, by way of `new_rows`, which also reads the rows to predict.
- `card` records what was understood, with the summaries from `participants` and `shifts`.
"""
