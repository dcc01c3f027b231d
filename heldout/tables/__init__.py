"""From a source's bytes to a typed table."""
