"""The installed packages, and the files with which a colleague installs the same ones."""
