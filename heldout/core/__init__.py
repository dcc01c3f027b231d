"""What every layer shares: the params, the table and its predictions, errors, limits and the privacy rule."""
