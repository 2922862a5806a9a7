"""A series as its file holds it: temperatures, phase, or complex images."""

import json
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import listed, reading
from claret.io import Image, image_stem, open_image, open_images

_PHASE_UNITS = {"rad": "radians", "radians": "radians", "deg": "degrees", "degrees": "degrees"}
"""By a sidecar's name for them."""


@attrs.frozen(eq=False)
class Recording:
    """None marks what the file does not say."""

    image: Image
    """With named axes."""
    is_phase: bool = False
    phase_unit: str | None = None
    echo_time_ms: float | None = None
    field_t: float | None = None
    magnitude: Array | None = None
    """(x, y, slice, time)."""


def read_recording(path: Path, dataset: str | None = None, axes: str | None = None) -> Recording:
    """Open the phase if the file has one, or else join its real and imaginary parts."""
    images = open_images(path)
    parts = {name: _part(images, name, dataset) for name in _PARTS}
    if image := parts["temperature"] or parts["phase"] or parts["complex"]:
        image = open_image(path, image.meta["dataset"], axes) if axes else image
    elif parts["real"] and parts["imaginary"]:
        if parts["real"].shape != parts["imaginary"].shape:
            raise InputError(f"{path}: the real and the imaginary images differ in number or size")
        values = parts["real"].values + 1j * parts["imaginary"].values
        image = attrs.evolve(parts["real"], source=values.astype(np.complex64))
    else:
        image = open_image(path, dataset, axes)
    sidecar, magnitude = _sidecar(path), parts["magnitude"]
    unit = _PHASE_UNITS.get(str(sidecar.get("Units")).lower())
    types = {str(word).upper() for word in np.ravel(sidecar.get("ImageType", []))}
    declared = unit or types & {"P", "PHASE"} or "part-phase" in path.name
    echo_time_ms = 1000 * sidecar["EchoTime"] if "EchoTime" in sidecar else None
    return Recording(
        _over_time(image),
        bool(declared or (parts["phase"] and not parts["temperature"])),
        unit,
        image.meta.get("echo_time_ms") or echo_time_ms,
        image.meta.get("field_t") or sidecar.get("MagneticFieldStrength"),
        magnitude.read("xyzt") if magnitude and "x" in magnitude.axes else None,
    )


_PARTS = ("temperature", "phase", "complex", "real", "imaginary", "magnitude")


def _part(images: dict[str, Image], part: str, dataset: str | None) -> Image | None:
    """The array of that name, or the DICOM series of that component. `dataset` sets the echo."""
    found = {
        name: image
        for name, image in images.items()
        if part in (name.rpartition("/")[2].lower(), image.meta.get("component"))
    }
    if dataset in images:
        echo = images[dataset].meta.get("echo_time_ms")
        companion = part in ("real", "imaginary", "magnitude")
        alike = {n: i for n, i in found.items() if companion and i.meta.get("echo_time_ms") == echo}
        found = {dataset: images[dataset]} if dataset in found else alike
    elif dataset or (part == "magnitude" and len(found) > 1):
        return None
    if len(found) > 1 and part != "magnitude":
        path = next(iter(found.values())).name
        raise InputError(f"{path}: choose one series and echo with --dataset: {listed(found)}")
    return next((attrs.evolve(i, meta={**i.meta, "dataset": n}) for n, i in found.items()), None)


def _over_time(image: Image) -> Image:
    """The planes of a file with no time axis are its frames."""
    image = image.with_axes("t", "z", "tz")
    if "t" in image.axes:
        return image
    image = attrs.evolve(image, axes=image.axes.replace("z", "t"))
    regular = np.arange(image.length("t")) * float(image.meta.get("frame_time_s", 0))
    return image.with_times(image.meta.get("times_s", regular))


def _sidecar(path: Path) -> dict[str, Any]:
    """The fields of a BIDS sidecar."""
    sidecar = path.absolute().with_name(f"{image_stem(path)}.json")
    if not sidecar.exists():
        return {}
    with reading(sidecar, "JSON"):
        fields = dict(json.loads(sidecar.read_bytes()))
        numbers = fields.keys() & {"EchoTime", "MagneticFieldStrength"}
        return fields | {key: float(fields[key]) for key in numbers}
