"""Speed, memory and endurance, measured beside the peers in one run."""
