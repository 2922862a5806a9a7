"""One reader per family of files. Each returns a `Scan` that `read_scan` then checks."""
