from .archive import load, save
from .checkpoints import Checkpoints
from .images import Image, affine_mm, check_size, read_image, read_nifti, write_image, write_nifti
from .output import check_output, staged
from .state import Unavailable, Unsavable
from .stored_arrays import Hdf5Array, RawArray, StoredArray, ZarrArray, tiff_array
from .suffixes import TABLE_SUFFIXES
from .table import Table, fold_case
from .table_reader import read_table
from .table_writer import csv_text, write_table
from .tiff import MICROMETERS, open_tiff, tiff_spacing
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
