"""The parts of the reports on a study and on its validation."""
