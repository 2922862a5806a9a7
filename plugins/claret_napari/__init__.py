"""CLARET in napari: open its outputs, paint a segmentation, and correct lineages."""
