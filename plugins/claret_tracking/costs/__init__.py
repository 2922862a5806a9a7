"""Linking costs: how likely each move and division is."""
