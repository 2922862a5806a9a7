"""Preprocessors for tables of intensities and of spectra."""
