"""From cells to a typed table: column roles, and checks for leaks."""
