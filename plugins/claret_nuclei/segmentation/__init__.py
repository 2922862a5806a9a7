"""Finding nuclei without labels."""
