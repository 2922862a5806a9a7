"""Learning from a few painted voxels."""
