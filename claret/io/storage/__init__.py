"""Stored state, its file formats, and output that appears whole or not at all."""
