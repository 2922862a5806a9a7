"""What the page draws, as JSON with arrays in base64."""

import base64
from pathlib import Path
from typing import Any, get_args

import attrs
import numpy as np

import claret
from claret import Array
from claret.io import Image
from claret_mrsi import (
    Apodization,
    Palette,
    Scan,
    ScanMaps,
    SliceView,
    WaterRemoval,
    read_anatomy,
    read_scan,
)
from claret_workbench.folder import cached_by_file

SHOWN_PPM = (0.5, 4.2)
METABOLITE_STEP = "metabolite-amplitudes"

anatomy_of = cached_by_file(2)(read_anatomy)


def _packed(values: Array, kind: str = "<f4") -> str:
    return base64.b64encode(np.ascontiguousarray(values, kind).data).decode()


@attrs.frozen(eq=False)
class Spectra:
    """A scan with its magnitude spectra, free of water, over the range that is shown."""

    scan: Scan
    ppm: Array
    magnitudes: Array


@cached_by_file(3)
def spectra_of(path: Path) -> Spectra:
    """All slices at once, so that moving between them needs no computing."""
    scan = read_scan(path)
    shown = np.ones(scan.points, bool)
    if scan.nucleus == "1H":
        shown = (scan.ppm >= SHOWN_PPM[0]) & (scan.ppm <= SHOWN_PPM[1])
    smoothed = Apodization(2).transform(WaterRemoval(exact=False).transform(scan.block())).values
    spectra = attrs.evolve(scan, fids=smoothed.reshape(scan.fids.shape)).spectra()
    magnitudes = np.abs(spectra[..., shown])
    return Spectra(scan, scan.ppm[shown], np.nan_to_num(magnitudes).astype(np.float32))


def slice_picture(spectra: Spectra, anatomy: Image | None, z: int) -> dict[str, Any]:
    """A slice's geometry, anatomy and spectra. Each spectrum is scaled to its own peak."""
    view = SliceView.of(spectra.scan.affine, spectra.scan.grid, z, anatomy, pixels=320)
    gray = view.gray(anatomy)
    magnitudes = spectra.magnitudes[:, :, z]
    peaks = magnitudes.max(axis=2, keepdims=True)
    return {
        "z": z,
        "size": view.shape[::-1],
        "toVoxel": view.to_voxel[:2, [0, 1, 3]].tolist(),
        "sides": view.sides,
        "gray": None if gray is None else _packed(gray),
        "peaks": _packed(peaks),
        "spectra": _packed(magnitudes / np.where(peaks > 0, peaks, 1) * 65535, "<u2"),
    }


def map_picture(maps: ScanMaps) -> dict[str, Any]:
    """A study's answers for all voxels, in C order."""
    return {
        "colors": {name: _packed(maps.colors(name) * 255, "u1") for name in get_args(Palette)},
        "classes": {name: _packed(shares) for name, shares in maps.classes.items()},
        "tumor": None if maps.tumor is None else _packed(maps.tumor),
        "quality": None if maps.quality is None else _packed(maps.quality),
        "trust": _packed(maps.trust),
        "unfamiliar": _packed(maps.unfamiliar),
        "notes": maps.notes,
    }


def can_quantify() -> bool:
    """Whether a plugin offers metabolite amplitudes."""
    return METABOLITE_STEP in (found.entry.name for found in claret.installed().entries())


def metabolite_picture(scan: Scan, organ: str) -> dict[str, str]:
    """Each metabolite's amplitude in all voxels."""
    block = claret.create("preprocessor", METABOLITE_STEP, model=organ).transform(scan.block())
    return dict(zip(block.channels, map(_packed, block.values.T), strict=True))
