"""From files to the data of napari's layers. Nothing here needs a viewer."""
