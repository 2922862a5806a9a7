"""The default method: a small U-Net says where nuclei are, and where their centers lie."""
