from .archive import load, save
from .checkpoints import Checkpoints
from .images import Image, affine_mm, check_size, read_image, read_nifti, write_image
from .output import check_output, staged
from .state import Unavailable, Unsavable
from .suffixes import TABLE_SUFFIXES
from .table import Table, fold_case
from .table_reader import read_table
from .table_writer import csv_text, write_table
from .toml import read_toml, structure

__all__ = [
    "TABLE_SUFFIXES",
    "Checkpoints",
    "Image",
    "Table",
    "Unavailable",
    "Unsavable",
    "affine_mm",
    "check_output",
    "check_size",
    "csv_text",
    "fold_case",
    "load",
    "read_image",
    "read_nifti",
    "read_table",
    "read_toml",
    "save",
    "staged",
    "structure",
    "write_image",
    "write_table",
]
