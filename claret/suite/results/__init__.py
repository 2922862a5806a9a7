"""What a study finds, and its forms as tables and JSON."""
