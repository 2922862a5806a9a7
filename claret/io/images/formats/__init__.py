"""One file per image format. Each imports its library only when a file is opened."""
