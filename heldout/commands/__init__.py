"""The command line, and how a DVC stage runs."""
