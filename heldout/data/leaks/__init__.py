"""Checks for data leakage: rows that depend on each other, and features that give the label away.

`check` is the way in. `subjects`, `copies`, `near_copies` and `order` each look for one kind of dependence, `probe`
measures whether a suspicion matters, and `question` asks the user if it does. `giveaways` looks at single features.
"""
