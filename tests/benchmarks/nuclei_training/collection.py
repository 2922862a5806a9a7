"""The real images of nuclei, and which of them the network may learn from."""

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage

BOWL_FLUORESCENCE = (
    *("2d", "tiny", "clumped_chromocenters", "crowded_sheet", "blurred", "few_very_bright"),
    *("large_sparse", "large_touching", "glare_and_debris", "embryo_and_tissue"),
)
BOWL_STAINS = ("purple_on_white", "hematoxylin_small", "hematoxylin_large", "eosin")
TISSUE = ("cfos_confocal", "cfos_widefield")
TRAINED_KINDS = (*BOWL_FLUORESCENCE, "bright_field", *BOWL_STAINS, *TISSUE)
"""The Bowl is CC0, and the cFOS images are under the Apache license."""
UNSEEN_KINDS = (
    *("noisy_textured", "intestine_confocal", "intestine_widefield"),
    *("zebrafish_somata", "migration_movie"),
)
"""Left out of all training and tuning."""
EMBRYO_SPACING = (2.18, 1, 1)


def read(path):
    return tifffile.imread(path) if path.suffix == ".tif" else np.array(Image.open(path))


def labeled_images(data, kind, held_out):
    """(image, labels) of a kind. Every third image is held out; of `2d`, every second."""
    folder = data / "nuclei" / kind
    if kind == "migration_movie":
        return list(zip(read(folder / "sheet.tif"), read(folder / "sheet_labels.tif"), strict=True))
    ending, replacement, period = ("_mask", "_img", 2) if kind == "2d" else ("_labels", "", 3)
    return [
        (read(path.with_name(path.name.replace(ending, replacement))), read(path))
        for i, path in enumerate(sorted(folder.glob(f"*{ending}.*")))
        if held_out == (kind in UNSEEN_KINDS or (kind != "bowl_more" and i % period == 1))
    ]


def embryo(data, cells):
    """One of QCANet's two volumes (MIT license). That of 8 cells is held out."""
    stem = data / "nuclei" / "3d" / f"mouse_{cells}cell"
    return tifffile.imread(f"{stem}_raw.tif"), ndimage.label(tifffile.imread(f"{stem}_nsn.tif"))[0]
