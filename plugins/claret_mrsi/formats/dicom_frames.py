"""The frames of one DICOM file (PS3.3, A.36.3), each with its own position and echo time."""

import warnings
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pydicom
from pydicom.dataelem import RawDataElement

from claret import Array, InputError
from claret.errors import import_extra
from claret_mrsi.formats.headers import SPECTROSCOPY_CLASSES, affine_from_lps, digest, localization
from claret_mrsi.formats.nifti_mrs import scans_from
from claret_mrsi.formats.repeats import EDITED
from claret_mrsi.formats.siemens import siemens_voi
from claret_mrsi.scan import UNLOCALIZED_MM, Scan

_STANDARD, _SIEMENS, _PHILIPS = SPECTROSCOPY_CLASSES
_SIEMENS_SIGNALS = (0x7FE1, 0x1010)
_PHILIPS_FRAME, _PHILIPS_MIX = (0x2005, 0x140F), (0x2005, 0x1304)
_PHILIPS_EDITED = (0x2005, 0x1597)
_UNDEFINED_LENGTH = 0xFFFFFFFF
_NAMES = ("PulseSequenceName", "SequenceName", "ProtocolName", "VolumeLocalizationTechnique")


def series_key(path: Path) -> str | None:
    """What the files of one series share; None if the file holds no spectra."""
    tags: list[Any] = ["SOPClassUID", "SeriesInstanceUID", "SeriesNumber", "PatientID"]
    found = pydicom.dcmread(path, specific_tags=tags, stop_before_pixels=True)
    if found.get("SOPClassUID") not in SPECTROSCOPY_CLASSES:
        return None
    return digest([found.get(tag) for tag in tags] if found.get("SeriesInstanceUID") else path)


@attrs.frozen
class DicomFile:
    """A file's frames, each as a scan of one slice. Water references are not `water_suppressed`."""

    frames: list[Scan]
    instance: int
    names: str
    """Of the sequence and the protocol."""

    @classmethod
    def read(cls, path: Path) -> "DicomFile":
        data = pydicom.dcmread(path, force=True)
        last = data.get_item(max(data.keys()))
        if (
            isinstance(last, RawDataElement)
            and len(last.value or b"") < last.length < _UNDEFINED_LENGTH
        ):
            raise InputError(f"{path}: the file is cut short")
        if _PHILIPS_EDITED in data and data[_PHILIPS_EDITED].value in ("Y", b"Y "):
            raise InputError(f"{path}: {EDITED}")
        read = {_STANDARD: _standard, _SIEMENS: _siemens, _PHILIPS: _philips}[data.SOPClassUID]
        names = " ".join(str(data.get(name, "")) for name in _NAMES)
        space = digest(data.get("FrameOfReferenceUID"))
        frames = [
            attrs.evolve(f, frame_of_reference=space, sequence=f.sequence or localization(names))
            for f in read(path, data)
        ]
        return cls(frames, int(data.get("InstanceNumber") or 0), names)


def _frames(path: Path, signals: bytes, shape: tuple[int, ...], domain: str | None) -> Array:
    """(frame, x, y, 1, time), from frames of rows of columns."""
    if domain not in ("TIME", None, ""):
        raise InputError(f"{path}: the signals are not in the time domain. Export them as FIDs")
    if len(signals) != 8 * np.prod(shape):
        raise InputError(f"{path}: the file is cut short, or its signals are not complex")
    return np.frombuffer(signals, "<c8").reshape(shape).transpose(0, 2, 1, 3)[:, :, :, None]


def _steps(orientation: Any, spacing: Any, thickness: Any) -> Array | None:
    """PixelSpacing gives the distance between rows first, which is the step along y."""
    if not (orientation and spacing and thickness):
        return None
    across, down = np.reshape(np.array(orientation, float), (2, 3))
    sizes = np.array([spacing[1], spacing[0], thickness], float)
    return np.asarray(np.array([across, down, np.cross(across, down)]) * sizes[:, None])


def _number(value: Any) -> float | None:
    return None if value in (None, "") else float(np.ravel(value)[0])


def _standard(path: Path, data: Any) -> list[Scan]:
    if (data.get("DataPointRows") or 1) > 1:
        raise InputError(f"{path}: two-dimensional spectra cannot be read")
    shape = (int(data.get("NumberOfFrames") or 1), data.Rows, data.Columns, data.DataPointColumns)
    signals = _frames(
        path, data.get("SpectroscopyData") or b"", shape, data.get("SignalDomainColumns")
    )
    fields, voi, frames = _FunctionalGroups(data), _slabs(data), []
    for n, (fids, water) in enumerate(zip(signals, _water_frames(data, shape[0]), strict=True)):
        position = fields.get(n, "PlanePosition", "ImagePositionPatient")
        steps = _steps(
            fields.get(n, "PlaneOrientation", "ImageOrientationPatient"),
            fields.get(n, "PixelMeasures", "PixelSpacing"),
            fields.get(n, "PixelMeasures", "SliceThickness"),
        )
        frame = Scan(
            fids.conj(),
            dwell_s=1 / (_number(data.get("SpectralWidth")) or np.nan),
            frequency_mhz=_number(data.get("TransmitterFrequency")) or np.nan,
            nucleus=str(data.get("ResonantNucleus") or "1H"),
            echo_time_ms=_number(fields.get(n, "MREcho", "EffectiveEchoTime")),
            affine=affine_from_lps(steps, position) if position and steps is not None else None,
            repetition_time_ms=_number(
                fields.get(n, "MRTimingAndRelatedParameters", "RepetitionTime")
            ),
            voi=voi,
            water_suppressed=False if water else None,
        )
        frames.append(frame)
    return frames


@attrs.define
class _FunctionalGroups:
    data: Any
    elsewhere: dict[str, Any] = attrs.field(factory=dict)

    def get(self, frame: int, group: str, name: str) -> Any:
        """A value from the frame's groups, the shared ones, or wherever else the vendor put it."""
        own = self.data.get("PerFrameFunctionalGroupsSequence", [])[frame : frame + 1]
        for groups in [*own, *self.data.get("SharedFunctionalGroupsSequence", [])]:
            if (items := groups.get(f"{group}Sequence")) and name in items[0]:
                return items[0].get(name)
        if name not in self.elsewhere:
            values = (each.value for each in self.data.iterall() if each.keyword == name)
            self.elsewhere[name] = next(values, None)
        return self.elsewhere[name]


def _water_frames(data: Any, count: int) -> list[bool]:
    """Which frames the header calls a water reference. Philips appends it as a second "mix"."""
    mixes = [
        int(groups[_PHILIPS_FRAME][0][_PHILIPS_MIX].value or 0)
        for groups in data.get("PerFrameFunctionalGroupsSequence", [])
        if _PHILIPS_FRAME in groups and _PHILIPS_MIX in groups[_PHILIPS_FRAME][0]
    ]
    if len(mixes) == count and len(set(mixes)) > 1:
        return [mix > min(mixes) for mix in mixes]
    return [data.get("WaterReferenceAcquisition") == "WATER_REFERENCE"] * count


def _slabs(data: Any) -> Array | None:
    """The box in which the excited slabs cross. It has no end where fewer than three are stated."""
    keys = ("SlabOrientation", "MidSlabPosition", "SlabThickness")
    slabs = [s for s in data.get("VolumeLocalizationSequence", []) if all(map(s.get, keys))]
    if not slabs:
        return None
    normals, middles, sizes = (np.array([s.get(key) for s in slabs], float) for key in keys)
    if len(slabs) > np.linalg.matrix_rank(normals, 0.1):
        return None
    axes = np.vstack([normals, np.linalg.svd(normals)[2][len(slabs) :]])
    open_ends = 3 - len(slabs)
    heights = (axes * np.vstack([middles, *[middles[0]] * open_ends])).sum(axis=1)
    steps = np.linalg.inv(axes) * [*sizes, *[UNLOCALIZED_MM] * open_ends]
    return affine_from_lps(steps.T, np.linalg.solve(axes, heights))


def _siemens(path: Path, data: Any) -> list[Scan]:
    """Before the XA software, the acquisition is described in the private CSA header."""
    with warnings.catch_warnings(action="ignore"):  # nibabel calls its DICOM readers experimental
        from nibabel.nicom import csareader

    reader: Any = csareader
    if not (header := reader.get_csa_header(data)) or _SIEMENS_SIGNALS not in data:
        raise InputError(
            f"{path}: Siemens keeps these spectra in private fields, which are missing. The file "
            "is cut short, or must be anonymized again with its private fields kept"
        )
    csa = {key: tag["items"] for key, tag in header["tags"].items() if tag["items"]}
    one = {key: items[0] for key, items in csa.items()}
    shape = tuple(
        one.get(key, 1) for key in ("NumberOfFrames", "Rows", "Columns", "DataPointColumns")
    )
    signals = _frames(path, data[_SIEMENS_SIGNALS].value, shape, one.get("SignalDomainColumns"))
    steps = _steps(
        csa.get("ImageOrientationPatient"), csa.get("PixelSpacing"), one.get("SliceThickness")
    )
    corner, voi = csa.get("ImagePositionPatient"), None
    sizes = [one.get(f"Voi{key}", 0) for key in ("ReadoutFoV", "PhaseFoV", "Thickness")]
    if all(sizes) and "VoiPosition" in csa and "VoiOrientation" in csa:
        rotation = one.get("VoiInPlaneRotation", 0)
        voi = siemens_voi(csa["VoiPosition"], csa["VoiOrientation"], rotation, sizes)

    def affine(z: int) -> Array | None:
        if steps is None or not corner:
            return None
        if shape[1:3] == (1, 1):  # the frames of a single voxel are repeats
            return affine_from_lps(
                steps, csa.get("VoiPosition") or np.add(corner, [0.5, 0.5, 0] @ steps)
            )
        return affine_from_lps(steps, np.add(corner, [0.5, 0.5, z] @ steps))

    return [
        Scan(
            fids,
            dwell_s=one.get("RealDwellTime", np.nan) * 1e-9,
            frequency_mhz=one.get("ImagingFrequency", np.nan),
            nucleus=one.get("ImagedNucleus", "1H"),
            echo_time_ms=one.get("EchoTime"),
            affine=affine(z),
            repetition_time_ms=one.get("RepetitionTime"),
            voi=voi,
            sequence=localization(one.get("SequenceName")),
            mixing_time_ms=one.get("MixingTime") or None,
        )
        for z, fids in enumerate(signals)
    ]


def _philips(path: Path, data: Any) -> list[Scan]:
    """The classic private class, for single voxels, through spec2nii."""
    with warnings.catch_warnings(action="ignore"):
        converter = import_extra("spec2nii.Philips.philips_dcm", "spec2nii")
    frames = []
    for number, made in enumerate(converter.multi_file_dicom([path], "scan", None, False)[0]):
        fields, affine = made.hdr_ext.to_dict(), made.getAffine("voxel", "world")
        fields["WaterSuppressed"] = False if number else None
        frames += scans_from(path, made.image[:], float(made.dwelltime), affine, fields)
    return frames
