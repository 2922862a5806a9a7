"""Tumor maps and their pictures."""
