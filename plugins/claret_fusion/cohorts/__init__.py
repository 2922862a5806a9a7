"""Many cases with the same raters."""
