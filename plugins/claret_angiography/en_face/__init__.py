"""From an en face image to vessels and their measures."""
