"""From bytes or a DataFrame to cells, with a module per format."""
