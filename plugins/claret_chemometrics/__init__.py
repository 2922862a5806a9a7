"""Preprocessing and classifiers for omics tables and for spectra."""
