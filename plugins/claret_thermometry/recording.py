"""A series as its file holds it: NIfTI, HDF5, or a folder of DICOM images."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import listed, reading
from claret.io import affine_mm, check_size, read_nifti


@attrs.frozen(eq=False)
class Recording:
    """`values` is (x, y, slice, time) or (x, y, time). None marks what the file does not say."""

    values: Array
    affine: Array
    times_s: Array | None
    is_phase: bool = False
    echo_time_ms: float | None = None
    field_t: float | None = None
    magnitude: Array | None = None


def read_recording(path: Path) -> Recording:
    """By the path's kind and ending."""
    if path.is_dir():
        with reading(path, "a folder of DICOM images"):
            return _dicom(path)
    if path.suffix.lower() in (".h5", ".hdf5"):
        with reading(path, "HDF5"):
            return _hdf5(path)
    return _nifti(path)


def _nifti(path: Path) -> Recording:
    """A BIDS sidecar gives the echo time and the field strength."""
    values, image = read_nifti(path)
    time = image.header.get_xyzt_units()[1]
    step = float(image.header["pixdim"][4]) * {"msec": 1e-3, "usec": 1e-6}.get(time, 1)
    stated = values.ndim == 4 and step > 0 and (time != "unknown" or step != 1)
    sidecar, notes = path.with_name(path.name.partition(".nii")[0] + ".json"), {}
    if sidecar.exists():
        with reading(sidecar, "JSON"):
            fields = json.loads(sidecar.read_text("utf-8-sig"))
            notes = {
                key: float(fields[key])
                for key in ("EchoTime", "MagneticFieldStrength")
                if key in fields
            }
    return Recording(
        values,
        affine_mm(image),
        np.arange(values.shape[-1]) * step if stated else None,
        is_phase="part-phase" in path.name,
        echo_time_ms=1000 * notes["EchoTime"] if "EchoTime" in notes else None,
        field_t=notes.get("MagneticFieldStrength"),
    )


def _hdf5(path: Path) -> Recording:
    import h5py

    with h5py.File(path, "r") as file:
        name = next((name for name in ("temperature", "phase", "complex") if name in file), None)
        if name is None:
            raise InputError(
                f"{path}: no dataset temperature, phase or complex. It has: {listed(file)}"
            )
        check_size(path, file[name].shape)
        values, notes = file[name][()], {**file.attrs, **file[name].attrs}
        if "spacing_mm" not in notes:
            raise InputError(f"{path}: the attribute spacing_mm must give the pixel size")
        sizes, step = np.ravel(notes["spacing_mm"]), notes.get("frame_time_s")
        regular = None if step is None else np.arange(values.shape[-1]) * float(step)
        return Recording(
            values,
            np.diag([*np.broadcast_to(sizes[:2], 2), sizes[-1], 1]),
            np.asarray(file["times_s"], float) if "times_s" in file else regular,
            name == "phase",
            notes.get("echo_time_ms"),
            notes.get("field_t"),
            file["magnitude"][()] if "magnitude" in file else None,
        )


def _dicom(folder: Path) -> Recording:
    """Single-frame images. If there are phase images, the others are taken as the magnitude."""
    import pydicom

    files = [
        file for file in sorted(folder.iterdir()) if file.is_file() and pydicom.misc.is_dicom(file)
    ]
    images = [image for image in map(pydicom.dcmread, files) if "PixelData" in image]
    phases = [image for image in images if {"P", "PHASE"} & set(image.get("ImageType", ()))]
    if not images:
        raise InputError(f"{folder}: there are no DICOM images in it")
    first = (phases or images)[0]
    if (
        len({image.get("EchoTime") for image in phases}) > 1
        or int(first.get("NumberOfFrames", 1)) > 1
    ):
        raise InputError(f"{folder}: it must hold single-frame images of one echo time")
    values, times, affine = _stack(folder, phases or images)
    others = [image for image in images if "M" in image.get("ImageType", ())] if phases else []
    return Recording(
        values,
        affine,
        times if (np.diff(times) > 0).all() else None,
        bool(phases),
        first.get("EchoTime"),
        first.get("MagneticFieldStrength"),
        _stack(folder, others)[0] if others else None,
    )


def _stack(folder: Path, images: list[Any]) -> tuple[Array, Array, Array]:
    """Values by column, row, slice and time; the frames' times; and the affine."""
    from pydicom.pixels.processing import apply_rescale

    along, down = np.reshape(np.array(images[0].ImageOrientationPatient, float), (2, 3))
    normal, by_height = np.cross(along, down), defaultdict(list)
    for image in sorted(
        images, key=lambda image: (_seconds(image), image.get("InstanceNumber") or 0)
    ):
        by_height[round(float(np.dot(image.ImagePositionPatient, normal)), 2)].append(image)
    slices = [by_height[height] for height in sorted(by_height)]
    if len({len(frames) for frames in slices}) > 1:
        raise InputError(f"{folder}: the slices have different numbers of frames")
    values = np.array(
        [[apply_rescale(i.pixel_array, i) for i in frames] for frames in slices], np.float32
    )
    origin, last = (
        np.array(frames[0].ImagePositionPatient, float) for frames in (slices[0], slices[-1])
    )
    thickness = float(images[0].get("SliceThickness") or 1)
    step = (last - origin) / (len(slices) - 1) if len(slices) > 1 else normal * thickness
    row_mm, column_mm = map(float, images[0].PixelSpacing)
    affine = np.vstack(
        [np.column_stack([along * column_mm, down * row_mm, step, origin]), [0, 0, 0, 1]]
    )
    times = np.array([_seconds(image) for image in slices[0]])
    return values.transpose(3, 2, 0, 1), times - times[0], np.diag([-1, -1, 1, 1]) @ affine


def _seconds(image: Any) -> float:
    from pydicom.valuerep import DA, TM

    time, date = (
        TM(image.get("AcquisitionTime") or "00"),
        DA(image.get("AcquisitionDate") or "20000101"),
    )
    assert time is not None and date is not None
    return (
        ((date.toordinal() * 24 + time.hour) * 60 + time.minute) * 60
        + time.second
        + time.microsecond / 1e6
    )
