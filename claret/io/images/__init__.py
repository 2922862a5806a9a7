"""Images with their axes and calibration, in every format."""
