"""What the formats' headers have in common: patient coordinates and the names of sequences."""

import hashlib
import re

import numpy as np
from numpy.typing import ArrayLike

from claret import Array
from claret_mrsi.scan import Localization

SPECTROSCOPY_CLASSES = (
    "1.2.840.10008.5.1.4.1.1.4.2",
    "1.3.12.2.1107.5.9.1",
    "1.3.46.670589.11.0.0.12.1",
)
"""DICOM's MR Spectroscopy Storage, and the private classes of Siemens and of Philips."""
_SEQUENCES: dict[Localization, str] = {
    "slaser": r"s(emi)?[-_ ]?laser|slsr",
    "steam": r"steam|(svs|csi)_?st(?![a-z])",
    "press": r"press|prime|(svs|csi)_?se(?![a-z])",
}


def affine_from_lps(steps: ArrayLike, origin: ArrayLike) -> Array:
    """The affine to RAS, from the three axes' steps and an origin in DICOM's LPS millimeters."""
    lps = np.column_stack([*np.asarray(steps, float), np.asarray(origin, float)])
    return np.vstack([lps * [[-1], [-1], [1]], [0, 0, 0, 1]])


def localization(*names: object) -> Localization | None:
    """The kind of sequence that a header's names suggest. The names themselves are not kept."""
    text = " ".join(map(str, names)).lower()
    return next((kind for kind, pattern in _SEQUENCES.items() if re.search(pattern, text)), None)


def digest(identifier: object) -> str | None:
    """A stand-in for a UID, which can be compared but holds neither its date nor its device."""
    return hashlib.sha256(str(identifier).encode()).hexdigest()[:16] if identifier else None
