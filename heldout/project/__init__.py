"""Every path and stored format, with its version and migration."""
