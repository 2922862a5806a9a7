"""The data that `train_nuclei` learns from."""
