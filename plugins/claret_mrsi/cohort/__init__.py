"""A folder of labeled scans as training data."""
