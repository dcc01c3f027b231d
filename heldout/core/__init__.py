"""What every part uses: errors, limits, progress and text."""
