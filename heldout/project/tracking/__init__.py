"""What each result was made from, so that a stale one is never taken for current."""
