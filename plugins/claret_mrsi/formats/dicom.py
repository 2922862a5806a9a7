"""DICOM. spec2nii reads the vendors' private classes and Siemens; the standard class is here."""

from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.dataelem import RawDataElement

from claret import Array, InputError
from claret_mrsi.formats import converters
from claret_mrsi.scan import Scan

_STANDARD = "1.2.840.10008.5.1.4.1.1.4.2"
_SIEMENS = "1.3.12.2.1107.5.9.1"
_PHILIPS = "1.3.46.670589.11.0.0.12.1"
_PHILIPS_FRAME, _PHILIPS_MIX = (0x2005, 0x140F), (0x2005, 0x1304)
_UNDEFINED = 0xFFFFFFFF
_PHILIPS_EDITED = (0x2005, 0x1597)


def holds_spectra(path: Path) -> bool:
    """Whether a DICOM file is of a spectroscopy class."""
    found = pydicom.dcmread(path, specific_tags=["SOPClassUID"], stop_before_pixels=True)
    return found.get("SOPClassUID") in (_STANDARD, _SIEMENS, _PHILIPS)


def read_dicom(path: Path) -> Scan:
    if not holds_spectra(path):
        raise InputError(f"{path}: this DICOM file holds no spectra")
    data = pydicom.dcmread(path)
    last = data.get_item(max(data.keys()))
    if isinstance(last, RawDataElement) and len(last.value or b"") < last.length < _UNDEFINED:
        raise InputError(f"{path}: the file is cut short")
    if data.SOPClassUID == _PHILIPS:
        return converters.read_classic_philips_dicom(path)
    if data.SOPClassUID == _SIEMENS:
        return converters.read_siemens_dicom(path)
    if "siemens" in str(data.get("Manufacturer")).lower():
        try:
            return converters.read_siemens_dicom(path)
        except (AttributeError, KeyError, TypeError):
            pass  # spec2nii needs fields that anonymizers remove
    return _read_standard(path, data)


def _read_standard(path: Path, data: Any) -> Scan:
    """MR Spectroscopy Storage. Frames at one place are repeats; at several, slices."""
    if data.get("SignalDomainColumns", "TIME") != "TIME":
        raise InputError(f"{path}: the signals are not in the time domain. Export them as FIDs")
    if _PHILIPS_EDITED in data and data[_PHILIPS_EDITED].value == "Y":
        raise InputError(f"{path}: the frames of an edited scan cannot be averaged")
    shape = (int(data.get("NumberOfFrames", 1)), data.Rows, data.Columns, data.DataPointColumns)
    if len(data.get("SpectroscopyData", b"")) != 8 * np.prod(shape):
        raise InputError(f"{path}: the file is cut short, or its signals are not complex")
    frames = np.frombuffer(data.SpectroscopyData, "<c8").reshape(shape).conj()
    places = np.array(
        [_field(data, n, "PlanePosition", "ImagePositionPatient") for n in range(shape[0])], float
    )
    kept = _without_water_reference(data, places)
    across, down = np.reshape(
        _field(data, 0, "PlaneOrientation", "ImageOrientationPatient"), (2, 3)
    )
    normal = np.cross(across, down)
    heights, slice_of = np.unique(np.round(places[kept] @ normal, 2), return_inverse=True)
    slices = [frames[kept[slice_of == z]].mean(axis=0) for z in range(len(heights))]
    first, last = places[kept[slice_of.argmin()]], places[kept[slice_of.argmax()]]
    step = normal * float(_field(data, 0, "PixelMeasures", "SliceThickness"))
    if len(slices) > 1:
        step = (last - first) / (len(slices) - 1)
    between_rows, between_columns = map(float, _field(data, 0, "PixelMeasures", "PixelSpacing"))
    lps = np.column_stack([across * between_columns, down * between_rows, step, first])
    echo = _field(data, 0, "MREcho", "EffectiveEchoTime")
    repetition = _field(data, 0, "MRTimingAndRelatedParameters", "RepetitionTime")
    return Scan(
        np.transpose(slices, (2, 1, 0, 3)),
        dwell_s=1 / float(data.SpectralWidth),
        frequency_mhz=float(np.ravel(data.TransmitterFrequency)[0]),
        nucleus=str(data.get("ResonantNucleus", "1H")),
        echo_time_ms=None if echo is None else float(echo),
        affine=np.vstack([lps * [[-1], [-1], [1]], [0, 0, 0, 1]]),
        repetition_time_ms=None if repetition is None else float(repetition),
        format="DICOM",
        notes=("The water reference was left out.",) * (len(kept) < shape[0])
        + (f"{len(kept) // len(slices)} repeats were averaged.",) * (len(kept) > len(slices)),
    )


def _field(data: Any, frame: int, group: str, name: str) -> Any:
    """A value from the frame's groups, the shared ones, or wherever else the vendor put it."""
    own = data.get("PerFrameFunctionalGroupsSequence", [])[frame : frame + 1]
    for groups in [*own, *data.get("SharedFunctionalGroupsSequence", [])]:
        if (items := groups.get(f"{group}Sequence")) and name in items[0]:
            return items[0].get(name)
    return next((each.value for each in data.iterall() if each.keyword == name), None)


def _without_water_reference(data: Any, places: Array) -> Array:
    """The numbers of the frames to keep. Philips appends the reference as a second "mix"."""
    frames = np.arange(len(places))
    mixes = [
        int(groups[_PHILIPS_FRAME][0][_PHILIPS_MIX].value or 0)
        for groups in data.get("PerFrameFunctionalGroupsSequence", [])
        if _PHILIPS_FRAME in groups and _PHILIPS_MIX in groups[_PHILIPS_FRAME][0]
    ]
    if len(mixes) == len(frames) and len(set(mixes)) > 1:
        return frames[np.equal(mixes, min(mixes))]
    if data.get("WaterReferencedPhaseCorrection") == "YES":
        distinct = len(np.unique(places.round(2), axis=0))
        if len(frames) == 2 * distinct:
            return np.sort(np.unique(places.round(2), axis=0, return_index=True)[1])
    return frames
