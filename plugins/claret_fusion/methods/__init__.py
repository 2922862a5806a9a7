"""The fusers, and the parts that they share."""
