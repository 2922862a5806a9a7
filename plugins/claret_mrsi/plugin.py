"""The entry point."""

CLARET_API = 1
