"""Checks for data leakage: rows that depend on each other, and features that give the label away.

- `check` is the way in. It decides which rows stay on one side of every split.
- `subjects`, `copies`, `near_copies` and `order` each look for one kind of dependence. What they cannot be sure of is
  a `suspicion`.
- `probe` measures whether a suspicion matters. It compares *plain* splits, which ignore the suspicion, with *cautious*
  ones, which keep the suspected rows together. If they differ, `question` asks the user.
- `giveaways` looks for single features that give the label away.
- `label_view`, `features` and `grouping` hold what the checks share.
"""
