from .images.files import (
    Image,
    affine_mm,
    check_size,
    read_image,
    read_nifti,
    write_image,
    write_nifti,
)
from .images.stored_arrays import Hdf5Array, RawArray, StoredArray, ZarrArray, tiff_array
from .images.tiff import MICROMETERS, open_tiff, tiff_spacing
from .storage.archive import load, save
from .storage.checkpoints import Checkpoints
from .storage.output import check_output, staged
from .storage.state import Unavailable, Unsavable
from .tables.reader import read_table
from .tables.suffixes import TABLE_SUFFIXES
from .tables.table import Table, fold_case
from .tables.writer import csv_text, write_table
from .toml import read_toml, structure

__all__ = [
    "MICROMETERS",
    "TABLE_SUFFIXES",
    "Checkpoints",
    "Hdf5Array",
    "Image",
    "RawArray",
    "StoredArray",
    "Table",
    "Unavailable",
    "Unsavable",
    "ZarrArray",
    "affine_mm",
    "check_output",
    "check_size",
    "csv_text",
    "fold_case",
    "load",
    "open_tiff",
    "read_image",
    "read_nifti",
    "read_table",
    "read_toml",
    "save",
    "staged",
    "structure",
    "tiff_array",
    "tiff_spacing",
    "write_image",
    "write_nifti",
    "write_table",
]
