"""Which rows each trial holds out, and running the trials here, on cores or on a cluster."""
