"""A study on disk: where its files are, what they hold, and whether they are up to date."""
