"""From raw signals to features."""
