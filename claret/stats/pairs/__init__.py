"""Tests between two classifiers, and corrections for testing all pairs."""
