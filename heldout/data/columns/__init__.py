"""Turn a column's cells into numbers, dates, categories or text, and decide which columns are features."""
