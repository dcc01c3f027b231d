"""The installed packages, and the files with which a colleague installs the same ones.

`pins` writes and checks requirements.txt. `library` hashes heldout's own code and builds its wheel.
"""
