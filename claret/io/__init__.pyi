from .images.files import (
    image_stem,
    is_image,
    list_images,
    open_image,
    open_images,
    write_image,
    written_suffixes,
)
from .images.formats.dicom.format import dicom_images
from .images.formats.nifti import read_nifti, write_nifti
from .images.grids import enclosing_grid, on_grid
from .images.image import Image
from .images.image_format import ImageFormat
from .images.stored_arrays import DeferredArray, StoredArray, check_size
from .storage.archive import load, save
from .storage.checkpoints import Checkpoints
from .storage.output import staged
from .storage.state import Unavailable, Unsavable
from .tables.axis import heading_positions
from .tables.covariates import read_covariates
from .tables.reader import read_table
from .tables.suffixes import TABLE_SUFFIXES
from .tables.table import Table, fold_case
from .tables.writer import write_table
from .toml import read_toml, structure

__all__ = [
    "TABLE_SUFFIXES",
    "Checkpoints",
    "DeferredArray",
    "Image",
    "ImageFormat",
    "StoredArray",
    "Table",
    "Unavailable",
    "Unsavable",
    "check_size",
    "dicom_images",
    "enclosing_grid",
    "fold_case",
    "heading_positions",
    "image_stem",
    "is_image",
    "list_images",
    "load",
    "on_grid",
    "open_image",
    "open_images",
    "read_covariates",
    "read_nifti",
    "read_table",
    "read_toml",
    "save",
    "staged",
    "structure",
    "write_image",
    "write_nifti",
    "write_table",
    "written_suffixes",
]
