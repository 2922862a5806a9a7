"""Folds, tuning, calibration and the study that results."""
