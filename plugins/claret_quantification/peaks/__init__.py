"""Fitting a few peaks in the time domain."""
