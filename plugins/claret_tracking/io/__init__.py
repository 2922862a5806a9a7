"""Detections and lineages in files."""
