"""Telling heat from artifacts."""
