"""Files as researchers save them, turned into one table with a row per sample."""
