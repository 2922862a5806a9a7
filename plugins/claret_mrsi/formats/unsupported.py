"""The raw formats that CLARET does not read, each with the command that converts it."""

import re
from pathlib import Path

_CONVERSIONS = {
    r".*\.7": ("a GE P-file", "spec2nii ge {}"),
    r".*\.dat": ("Siemens raw data (twix)", "spec2nii twix -e image {}"),
    r"2dseq": ("Bruker data", "spec2nii bruker -m 2DSEQ {}"),
    r"procpar": ("Varian data", "spec2nii varian {}"),
    r"fid|ser|acqp|method|rawdata\.job\d": ("Bruker data", "spec2nii bruker -m FID {}"),
    r".*\.(data|list)": ("Philips raw data", "spec2nii philips_dl DATA LIST SPAR"),
}


def conversion_advice(path: Path) -> str | None:
    """What a file or folder seems to be and how to convert it; None if it is none of these."""
    names = [each.name for each in path.iterdir()] if path.is_dir() else [path.name]
    for pattern, (what, command) in _CONVERSIONS.items():
        if any(re.fullmatch(pattern, name.lower()) for name in names):
            return f"this looks like {what}. Convert it to NIfTI-MRS first: {command.format(path)}"
    return None
