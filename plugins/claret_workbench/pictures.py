"""A scan's spectra and anatomy for the page, as JSON with arrays in base64."""

import base64
import functools
from typing import Any

import attrs
import numpy as np

from claret import Array, InputError
from claret_mrsi import PhasedSpectra, SliceView, organ_of, phased_spectra
from claret_workbench.scans import Entry, opened

ORGANS = ("brain", "prostate")
_PIXELS = 384


def packed(values: Array, kind: str = "<f4") -> str:
    return base64.b64encode(np.ascontiguousarray(values, kind).data).decode()


def known_organ(entry: Entry, suite: str) -> str:
    """A third party's suite need not be named after an organ."""
    return suite if suite in ORGANS else organ_of(opened(entry).scan)


@functools.lru_cache(32)
def _spectra(entry: Entry, organ: str, z: int) -> PhasedSpectra:
    """One slice at a time, so that a large scan opens soon. The page asks for the next ahead."""
    scan = opened(entry).scan
    found = phased_spectra(attrs.evolve(scan, fids=scan.fids[:, :, z : z + 1]), organ)
    if len(found.ppm) < 2:
        raise InputError("This scan does not cover the range of the metabolites, 0.6 to 4.1 ppm")
    return found


def _view(entry: Entry, z: int) -> SliceView:
    paired = opened(entry)
    return SliceView.of(paired.scan.affine, paired.scan.grid, z, paired.anatomy, _PIXELS)


def scan_picture(entry: Entry, organ: str) -> dict[str, Any]:
    """What all slices share. `filled` is the box of the voxels that have a signal."""
    scan, spectra = opened(entry).scan, _spectra(entry, organ, entry.grid[2] // 2)
    places = np.argwhere(scan.fids.any(axis=(2, 3)))
    places = places if len(places) else np.argwhere(np.ones(scan.grid[:2]))
    return {
        "grid": scan.grid,
        "protocol": str(scan.protocol),
        "ppm": spectra.ppm.tolist(),
        "peaks": spectra.peaks,
        "filled": {"low": places.min(axis=0).tolist(), "high": places.max(axis=0).tolist()},
        "toVoxel": _view(entry, 0).to_voxel[:2, [0, 1, 3]].tolist(),
    }


def slice_picture(entry: Entry, organ: str, z: int) -> dict[str, Any]:
    """A slice's geometry, anatomy and spectra. Each spectrum is a share of its own height."""
    if not 0 <= z < entry.grid[2]:
        raise InputError(f"The scan has no slice {z}")
    view, values = _view(entry, z), np.nan_to_num(_spectra(entry, organ, z).values[:, :, 0])
    gray, heights = view.gray(opened(entry).anatomy), np.abs(values).max(axis=2, keepdims=True)
    return {
        "size": view.shape[::-1],
        "toVoxel": view.to_voxel[:2, [0, 1, 3]].tolist(),
        "sides": view.sides,
        "gray": None if gray is None else packed(gray),
        "heights": packed(heights),
        "excited": packed(opened(entry).scan.excited[:, :, z], "u1"),
        "spectra": packed(values / np.where(heights > 0, heights, 1) * 32767, "<i2"),
    }
