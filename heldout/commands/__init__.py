"""What the `heldout` command does, one module per subcommand."""
