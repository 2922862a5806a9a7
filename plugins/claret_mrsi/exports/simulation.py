"""Writes a simulated patient as a PACS would export the examination, with all its clutter."""

from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import Array
from claret.io import Image
from claret_mrsi.scan import Scan
from claret_mrsi.simulation import SimulatedPatient

_CLASSES = "1.2.840.10008.5.1.4.1.1."
_LPS = np.diag([-1.0, -1, 1, 1])
_WATER_OVER_NAA = 1500.0


def write_export(
    patient: SimulatedPatient,
    folder: Path | str,
    name: str = "Simulated^Patient",
    patient_id: str = "SIM-0001",
    date: str = "20200101",
) -> Path:
    """Write a localizer, the anatomy, the scan, its water reference and a diffusion image.

    The files have no endings, and lie in a folder for each series.

    Args:
        patient: What to write.
        folder: Where to write. It is made if needed, and may hold other patients.
        name: The patient's, as DICOM spells it.
        patient_id: The hospital's number.
        date: Of the examination, as YYYYMMDD.

    Returns:
        The folder.
    """
    from pydicom.uid import ExplicitVRLittleEndian, generate_uid

    def uid(*parts: object) -> str:
        return str(generate_uid(entropy_srcs=[patient_id, date, repr(parts)]))

    shared = {
        "SpecificCharacterSet": "ISO_IR 192",
        **{"PatientName": name, "PatientID": patient_id, "PatientBirthDate": "19700101"},
        **{"StudyInstanceUID": uid("study"), "StudyDate": date, "StudyTime": "120000"},
        **{"FrameOfReferenceUID": uid("frame"), "Modality": "MR", "Manufacturer": "CLARET"},
    }
    anatomy, middle = patient.anatomy, patient.anatomy.shape[2] // 2
    series = {
        "localizer": _slices(_part(anatomy, 2, slice(middle, middle + 1))),
        "t2_tse_tra": _slices(anatomy),
        "csi_se": [_spectroscopy(patient.scan)],
        "csi_se_2": [_spectroscopy(_water(patient))],
        "ep2d_diff_ADC": _slices(_part(anatomy, 3, slice(0, None, 3))),
    }
    for number, (description, instances) in enumerate(series.items(), 1):
        place = Path(folder, "DICOM", f"ST{uid('study')[-6:]}", f"SE{number:06}")
        place.mkdir(parents=True, exist_ok=True)
        own = {"SeriesNumber": number, "SeriesInstanceUID": uid(number)}
        own |= {"SeriesDescription": description, "ProtocolName": description}
        for instance, fields in enumerate(instances, 1):
            identity = {"SOPInstanceUID": uid(number, instance), "InstanceNumber": instance}
            data = _dataset(shared | own | identity | fields)
            data.file_meta = _dataset({"TransferSyntaxUID": ExplicitVRLittleEndian})
            data.save_as(place / f"IM{instance:06}", enforce_file_format=True)
    Path(folder, "README.TXT").write_text("A simulated examination.\n", "utf-8")
    return Path(folder)


def _dataset(fields: dict[str, Any]) -> Any:
    """A dict within the fields is a sequence of one item."""
    from pydicom import Dataset

    data = Dataset()
    for keyword, value in fields.items():
        if keyword.endswith("Sequence"):
            value = [_dataset(item) for item in (value if isinstance(value, list) else [value])]
        setattr(data, keyword, value)
    return data


def _part(image: Image, step: int, slices: slice) -> Image:
    scaling = np.diag([step, step, slices.step or 1, 1.0])
    scaling[2, 3] = slices.start
    return Image(image.values[::step, ::step, slices], image.placement() @ scaling)


def _plane(affine: Array, z: int) -> tuple[dict[str, Any], ...]:
    """The position, the orientation and the measures of a slice."""
    lps = _LPS @ affine
    sizes = np.linalg.norm(lps[:3, :3], axis=0)
    return (
        {"ImagePositionPatient": (lps[:3] @ [0, 0, z, 1]).round(4).tolist()},
        {"ImageOrientationPatient": (lps[:3, :2] / sizes[:2]).T.ravel().round(7).tolist()},
        {"PixelSpacing": sizes[1::-1].round(5).tolist(), "SliceThickness": round(sizes[2], 4)},
    )


def _slices(image: Image) -> list[dict[str, Any]]:
    columns, rows, count = image.shape
    common = {
        **{"SOPClassUID": f"{_CLASSES}4", "ImageType": ["ORIGINAL", "PRIMARY", "M"]},
        **{"Rows": rows, "Columns": columns, "SamplesPerPixel": 1, "PixelRepresentation": 0},
        **{"BitsAllocated": 16, "BitsStored": 16, "HighBit": 15},
        "PhotometricInterpretation": "MONOCHROME2",
    }
    return [
        {
            key: value
            for part in (common, *_plane(image.placement(), z))
            for key, value in part.items()
        }
        | {"PixelData": image.values[:, :, z].T.astype("<u2").tobytes()}
        for z in range(count)
    ]


def _spectroscopy(scan: Scan) -> dict[str, Any]:
    assert scan.affine is not None and scan.voi is not None
    (columns, rows, count), box = scan.grid, _LPS @ scan.voi
    _, orientation, measures = _plane(scan.affine, 0)
    slabs = [
        {
            "SlabThickness": float(np.linalg.norm(side)),
            "SlabOrientation": (side / np.linalg.norm(side)).tolist(),
            "MidSlabPosition": box[:3, 3].tolist(),
        }
        for side in box[:3, :3].T
    ]
    return {
        **{"SOPClassUID": f"{_CLASSES}4.2", "ImageType": ["ORIGINAL", "PRIMARY", "SPECTROSCOPY"]},
        **{"Rows": rows, "Columns": columns, "NumberOfFrames": count},
        **{"DataPointRows": 1, "DataPointColumns": scan.points, "DataRepresentation": "COMPLEX"},
        **{"SpectralWidth": 1 / scan.dwell_s, "TransmitterFrequency": scan.frequency_mhz},
        **{"ResonantNucleus": scan.nucleus, "SignalDomainColumns": "TIME"},
        **{"VolumeLocalizationTechnique": "PRESS", "VolumeLocalizationSequence": slabs},
        "SharedFunctionalGroupsSequence": {
            "PlaneOrientationSequence": orientation,
            "PixelMeasuresSequence": measures,
            "MREchoSequence": {"EffectiveEchoTime": scan.echo_time_ms},
            "MRTimingAndRelatedParametersSequence": {"RepetitionTime": scan.repetition_time_ms},
        },
        "PerFrameFunctionalGroupsSequence": [
            {"PlanePositionSequence": _plane(scan.affine, z)[0]} for z in range(count)
        ],
        "SpectroscopyData": scan.fids.conj().transpose(2, 1, 0, 3).astype("<c8").tobytes(),
    }


def _water(patient: SimulatedPatient) -> Scan:
    """The scan itself under unsuppressed water. Its header does not say what it is."""
    scan = patient.scan
    time = np.arange(scan.points) * scan.dwell_s
    rates = -2j * np.pi * patient.shift_ppm * scan.frequency_mhz - np.pi * 7
    water = _WATER_OVER_NAA * patient.tissue_signal[..., None] * np.exp(rates[..., None] * time)
    return attrs.evolve(scan, fids=scan.fids + water)
