"""What users read: the verdict, the terminal summary, the methods paragraph, the figures and the page.

- `contents` is the finished study that all of it is made from.
- `verdict` (with `generalisation`), `summary` and `methods` write sentences, and `wording` formats their numbers.
- `page` renders the HTML report. `sections`, `learned` and `tables` build it from `blocks`, which `html/` lays out.
- `figures/` draws the charts.

Nothing here knows whether the label is a class or a number. Each task adds its own parts through `Reporting`.
"""
