"""From the input to labeled rows, tasks and folds."""
