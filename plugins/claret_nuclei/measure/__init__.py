"""Measuring nuclei, and comparing them with a truth."""
