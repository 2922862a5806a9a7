"""Statistics of held-out predictions, and tests between classifiers."""
