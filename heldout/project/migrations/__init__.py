"""What keeps the files of earlier releases opening."""
