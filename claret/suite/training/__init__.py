"""Tuning, fitting and calibrating classifiers."""
