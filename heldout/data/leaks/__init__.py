"""Find rows that depend on each other, which a plain split would put on both sides."""
