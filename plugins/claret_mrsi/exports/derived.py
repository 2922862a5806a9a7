"""Writes a map back as Secondary Capture series of the patient's own study (PS3.3, A.8.1)."""

import datetime
import textwrap
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from claret import Array, InputError
from claret.errors import DISCLAIMER, reading
from claret.report import new_figure
from claret_mrsi.maps.lesion_report import draw_summary
from claret_mrsi.maps.overlay import Overlay
from claret_mrsi.maps.overlay_image import overlay_image

if TYPE_CHECKING:
    from pydicom import Dataset

_SECONDARY_CAPTURE = "1.2.840.10008.5.1.4.1.1.7"
_REQUIRED = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex", "StudyInstanceUID"),
    *("StudyDate", "StudyTime", "ReferringPhysicianName", "StudyID", "AccessionNumber"),
)
"""They are written even if empty."""
_OPTIONAL = ("IssuerOfPatientID", "StudyDescription", "BodyPartExamined")
_FIRST_SERIES_NUMBER = 9000
"""Far past a scanner's own, so that the new series come last."""
_HEAD_AND_FEET = str.maketrans("SI", "HF")
_LPS = np.array([-1.0, -1, 1])
_SUMMARY_INCHES, _SUMMARY_DPI = (11, 8.5), 110


def write_dicom(overlay: Overlay, origin: Path | str | None, folder: Path | str) -> list[Path]:
    """Write two new series: the map over the anatomy for each slice, and a summary page.

    Both are marked as derived and for research. **They hold the patient's identity.**

    Args:
        overlay: The map.
        origin: A DICOM file of the scan, such as `PairedScan.origin`.
        folder: Where to write. It is made if needed.

    Returns:
        The files, the summary last.

    Raises:
        InputError: The scan is no DICOM, so there is no study to add to.
    """
    source, folder, files = dicom_source(origin), Path(folder), []
    folder.mkdir(parents=True, exist_ok=True)
    series = _series(source, overlay.title, 0)
    for z in range(overlay.scan.grid[2]):
        pixels, view = overlay_image(overlay, z)
        image = _image(series, pixels, z + 1)
        if view.sides:
            _place(image, source, view.to_world, overlay.scan.voxel_mm)
            image.PatientOrientation = [view.sides[n].translate(_HEAD_AND_FEET) for n in (1, 3)]
        files.append(_saved(image, folder / f"map-{z:03}.dcm"))
    with new_figure(*_SUMMARY_INCHES) as figure:
        figure.set_dpi(_SUMMARY_DPI)
        draw_summary(figure, overlay)
        (canvas := FigureCanvasAgg(figure)).draw()  # type: ignore[no-untyped-call]
        page = np.asarray(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]
    summary = _image(_series(source, "Summary", 1), page, 1)
    return [*files, _saved(summary, folder / "summary.dcm")]


def dicom_source(origin: Path | str | None) -> "Dataset":
    """The header of a scan to whose study series can be added.

    Args:
        origin: As for `write_dicom`, which refuses whatever this refuses.

    Returns:
        The file's fields, with the patient's identity.
    """
    import pydicom

    if origin is None:
        raise InputError("--dicom needs a scan in DICOM, to whose study the maps are added")
    with reading(Path(origin), "DICOM"):
        source = pydicom.dcmread(origin, stop_before_pixels=True, force=True)
    if not source.get("StudyInstanceUID"):
        raise InputError(f"{origin}: it names no study to which --dicom could add the maps")
    return source


def _series(source: Any, title: str, offset: int) -> Any:
    from pydicom import Dataset
    from pydicom.uid import generate_uid

    data, now = Dataset(), datetime.datetime.now()
    data.SpecificCharacterSet = "ISO_IR 192"
    with warnings.catch_warnings(action="ignore"):  # the PACS matches its own values, valid or not
        for keyword in (*_REQUIRED, *filter(source.get, _OPTIONAL)):
            setattr(data, keyword, str(source.get(keyword) or ""))
    if "BodyPartExamined" not in data:
        data.Laterality = ""
    data.SOPClassUID, data.Modality, data.ConversionType = _SECONDARY_CAPTURE, "MR", "WSD"
    data.SeriesInstanceUID = generate_uid(None)
    data.SeriesNumber = (
        _FIRST_SERIES_NUMBER + 2 * (int(source.get("SeriesNumber") or 0) % 100_000) + offset
    )
    data.SeriesDescription = f"RESEARCH ONLY: CLARET {title}".replace("–", "-")[:64]
    data.SeriesDate = data.ContentDate = now.strftime("%Y%m%d")
    data.SeriesTime = data.ContentTime = now.strftime("%H%M%S")
    data.Manufacturer, data.SoftwareVersions = "CLARET", version("claret")
    data.ImageType = ["DERIVED", "SECONDARY"]
    data.DerivationDescription = textwrap.shorten(f"From MR spectroscopy. {DISCLAIMER}", 1024)
    data.ImageComments = DISCLAIMER
    data.BurnedInAnnotation = "NO"  # that is, no name or date stands in the pixels
    data.PatientOrientation = ""
    if source.get("SOPInstanceUID"):
        data.SourceImageSequence = [item := Dataset()]
        item.ReferencedSOPClassUID = source.SOPClassUID
        item.ReferencedSOPInstanceUID = source.SOPInstanceUID
    return data


def _image(series: Any, pixels: Array, number: int) -> Any:
    from pydicom import Dataset
    from pydicom.dataset import FileMetaDataset
    from pydicom.uid import ExplicitVRLittleEndian, generate_uid

    data = Dataset()
    for element in series:
        data.add_new(element.tag, element.VR, element.value)
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    data.set_pixel_data(np.ascontiguousarray(pixels), "RGB", 8, generate_instance_uid=False)
    data.SOPInstanceUID, data.InstanceNumber = generate_uid(None), number
    return data


def _place(data: Any, source: Any, to_world: Array, voxel_mm: tuple[float, ...] | None) -> None:
    """With its plane, a viewer scrolls the map together with the anatomy."""

    def decimals(values: Array) -> list[str]:
        return [f"{value + 0:.8g}" for value in values.round(6)]

    across, down, _, corner = to_world[:3].T * _LPS
    step = np.linalg.norm(across)
    data.ImagePositionPatient = decimals(corner)
    data.ImageOrientationPatient = decimals(np.r_[across, down] / step)
    data.PixelSpacing = decimals(np.array([step, step]))
    data.SliceThickness = f"{voxel_mm[2]:.6g}" if voxel_mm else ""
    if source.get("FrameOfReferenceUID"):
        data.FrameOfReferenceUID, data.PositionReferenceIndicator = source.FrameOfReferenceUID, ""


def _saved(data: Any, path: Path) -> Path:
    data.save_as(path, enforce_file_format=True)
    return path
