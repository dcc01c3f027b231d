"""From a built-in table, a file or a URL to bytes."""
