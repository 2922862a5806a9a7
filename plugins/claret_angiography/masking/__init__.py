"""Telling blood from still tissue in B-frames."""
