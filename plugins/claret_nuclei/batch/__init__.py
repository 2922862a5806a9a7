"""Many images at once: which files there are, and how their results compare."""
