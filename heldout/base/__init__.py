"""What every other package needs: errors, limits, paths and files."""
