"""The table and the maps of a quantification."""

import re
from pathlib import Path

import numpy as np

from claret import Array, InputError
from claret.io import Image, write_image, write_table
from claret_quantification.index import tumor_index
from claret_quantification.result import Flag, Quantification


def columns(found: Quantification) -> dict[str, Array]:
    """Every map by its column's name."""
    maps = []
    for name in found.names:
        maps += [(name, found.amplitude(name)), (f"{name}_sd", found.sd(name))]
    for above, below in found.ratios:
        ratio, sd = found.ratio(above, below)
        maps += [(f"{above}/{below}", ratio), (f"{above}/{below}_sd", sd)]
    maps += [
        (key, getattr(found, key)) for key in ("snr", "linewidth_hz", "shift_ppm", "phase_deg")
    ]
    if index := tumor_index(found):
        maps.append((index.name, index.values))
    taken = {"x", "y", "z", "flag", "necrosis"}
    for name, _ in maps:
        if _file_name(name).lower() in taken:
            raise InputError(f"two outputs would have the name {name!r}. Rename the metabolite")
        taken.add(_file_name(name).lower())
    return dict(maps)


def write_results(found: Quantification, folder: Path, affine: Array | None = None) -> None:
    """Write ``voxels.csv`` and a NIfTI map of each column, with 0 for what is unknown.

    Args:
        found: The fit.
        folder: Where to write. It is made if needed.
        affine: The maps' geometry, by default the scan's.
    """
    affine = found.scan.affine if affine is None and found.scan else affine
    maps = {name: values.astype(np.float32) for name, values in columns(found).items()}
    folder.mkdir(exist_ok=True)
    places = dict(zip("xyz", np.indices(found.flags.shape), strict=True))
    flags = np.array([flag.name.lower() for flag in Flag])[found.flags]
    bounds = {f"{a}/{b}_is_bound": found.is_bound(a, b).astype(int) for a, b in found.ratios}
    if (index := tumor_index(found)) and index.name == "cni":
        maps["necrosis"] = index.necrosis.astype(np.uint8)
    table = {
        name: values.ravel() for name, values in (places | maps | {"flag": flags} | bounds).items()
    }
    write_table(table, folder / "voxels.csv")
    for name, values in (maps | {"flag": found.flags}).items():
        write_image(Image(np.nan_to_num(values), affine), folder / f"{_file_name(name)}.nii.gz")


def _file_name(name: str) -> str:
    return re.sub(r"[^\w+-]", "_", re.sub("[()]", "", name).replace("/", "_over_"))
