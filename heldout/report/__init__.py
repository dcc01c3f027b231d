"""What users read: the verdict, the terminal summary, the methods paragraph, the figures and the page.

Nothing here knows whether the label is a class or a number. Each task adds its own parts through `Reporting`.
"""
