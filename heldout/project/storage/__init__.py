"""The files that stages hand to each other, and a study that is saved from Python."""
