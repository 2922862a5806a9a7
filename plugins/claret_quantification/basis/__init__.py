"""Fitting a basis set of metabolite spectra."""
