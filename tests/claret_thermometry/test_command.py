import json

import h5py
import nibabel
import numpy as np
import pandas as pd
import pydicom
import pytest

from tests import image_files
from tests.browser import open_offline
from tests.claret_thermometry.test_detection import one_spot

CELSIUS = one_spot(25, 2).celsius[4:, :]
PHASE = np.angle(np.exp(1j * (np.linspace(-9, 9, 64)[:, None, None] - (CELSIUS - 37) * 0.1605)))
AFFINE = np.diag([-1.0, -1, 3, 1])
RUN = "--heating", 3.5, 21, "--no-report"
SCANNER = "--echo-time", 20, "--field", 3


def nifti(path, values):
    image = nibabel.Nifti1Image(values, AFFINE)
    image.header.set_xyzt_units("mm", "msec")
    image.header["pixdim"][4] = 3500
    nibabel.save(image, path := path / "s.nii")
    return path


def hdf5(path, values):
    with h5py.File(path := path / "s.h5", "w") as file:
        file["complex"] = values
        file.attrs.update(spacing_mm=[1, 1, 3], frame_time_s=3.5, echo_time_ms=20, field_t=3)
    return path


def dicom(path, values):
    (path := path / "series").mkdir()
    for n in range(10):
        image = pydicom.Dataset()
        image.SOPClassUID, image.SOPInstanceUID = pydicom.uid.MRImageStorage, f"1.2.{n}"
        image.set_pixel_data(
            ((values[:, :, 0, n].T / np.pi + 1) * 2047.5).round().astype("u2"), "MONOCHROME2", 12
        )
        image.update(
            {
                "ImageType": ["ORIGINAL", "PRIMARY", "P"],
                "RescaleSlope": 2,
                "RescaleIntercept": -4096,
            }
        )
        image.update(
            {"EchoTime": 20, "MagneticFieldStrength": 3, "AcquisitionTime": f"1200{3.5 * n:04.1f}"}
        )
        image.update(
            {"PixelSpacing": [1, 1], "SliceThickness": 3, "ImagePositionPatient": [0, 0, 0]}
        )
        image.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        image.save_as(path / f"{9 - n}.dcm", enforce_file_format=True)
    return path


@pytest.mark.parametrize(
    ("write", "values", "options"),
    [
        (nifti, CELSIUS, ()),
        (nifti, CELSIUS - CELSIUS[..., :1], ()),
        (nifti, PHASE, SCANNER),
        (nifti, PHASE * 1000, SCANNER),
        (nifti, -PHASE, (*SCANNER, "--invert")),
        (hdf5, np.exp(1j * PHASE), ()),
        (dicom, PHASE, ()),
    ],
)
def test_every_kind_of_input_gives_the_same_spot(cli, tmp_path, write, values, options):
    (spot,) = cli.json("thermal", write(tmp_path, values), "-o", tmp_path / "out", *RUN, *options)[
        "spots"
    ]
    assert (spot["x"], spot["y"], spot["peak_c"]) == (28, 32, pytest.approx(62, abs=2))
    classes = nibabel.load(tmp_path / "out/classes.nii.gz")
    assert classes.shape == (60, 64, 1) and classes.dataobj[28, 32, 0] == 1
    assert write is hdf5 or (classes.affine == AFFINE).all()


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (PHASE, (), "are not °C"),
        (PHASE * 77, SCANNER, "no known unit"),
        (PHASE, ("--echo-time", 20), "give --echo-time and --field"),
        (-PHASE, SCANNER, "cools where it should heat"),
        (CELSIUS[..., :3], (), "at least 4 frames"),
        (CELSIUS, ("--heating", 50, 60), "outside the frames"),
        (CELSIUS[:, :, 0], (), "--frame-time"),
    ],
)
def test_unclear_input_gets_a_message(cli, tmp_path, values, options, message):
    assert message in cli.error(
        "thermal", nifti(tmp_path, values), "-o", tmp_path / "out", *RUN, *options
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("method", ["default", "paper"])
def test_the_report_and_the_list_of_spots(cli, browser, tmp_path, method):
    options = "--method", method, *["--planned", 25, 2] * (method == "paper")
    cli("thermal", nifti(tmp_path, CELSIUS), "-o", tmp_path / "out", *RUN[:3], *options)
    assert pd.read_csv(tmp_path / "out/spots.csv")[["x", "y"]].values.tolist() == [[28, 32]]
    assert "research software" in open_offline(browser, tmp_path / "out/report.html").inner_text(
        "body"
    )


@pytest.mark.parametrize("lost", [np.nan, 0])
@pytest.mark.parametrize(("values", "options"), [(CELSIUS, ()), (PHASE, SCANNER)])
def test_a_lost_frame_hides_no_spot(cli, tmp_path, values, options, lost):
    series = nifti(tmp_path, np.where(np.arange(10) == 4, lost, values))
    found = cli.json("thermal", series, "-o", tmp_path / "out", *RUN, *options)
    assert found["blank_frames"] == [4]
    assert [spot["rise_c"] for spot in found["spots"]] == pytest.approx([25], rel=0.1)


@pytest.mark.parametrize(
    "words",
    ["--echo-time 0.02 --field 3", "--baseline nan", "--target 900 1 0", "--planned 25 2"],
)
def test_an_option_that_cannot_be_meant_is_refused(cli, tmp_path, words):
    series, option = nifti(tmp_path, CELSIUS), words.split()[0].strip("-")
    assert option in cli.error("thermal", series, "-o", tmp_path / "out", *RUN, *words.split())


def test_phase_that_a_sidecar_declares(cli, tmp_path):
    path = nifti(tmp_path, (37 - CELSIUS) * 0.0963)
    fields = {"EchoTime": 0.012, "MagneticFieldStrength": 3, "Units": "rad"}
    path.with_suffix(".json").write_text(json.dumps(fields))
    (spot,) = cli.json("thermal", path, "-o", tmp_path / "out", *RUN)["spots"]
    assert spot["rise_c"] == pytest.approx(25, abs=1.5)


@pytest.mark.parametrize("enhanced", [False, True])
def test_real_and_imaginary_dicom(cli, tmp_path, enhanced):
    signal = 1000 * np.exp(-0.0963j * (CELSIUS - 37)).T
    parts = np.rint([signal.real, signal.imag]).astype("i2")
    if enhanced:
        path = tmp_path / "mr.dcm"
        image_files.enhanced_mr(path, parts, ("REAL", "IMAGINARY"), MagneticFieldStrength=3)
    else:
        path, scanner = tmp_path / "mr", {"EchoTime": 12, "MagneticFieldStrength": 3}
        for number, (part, letter) in enumerate(zip(parts, "RI", strict=True), 1):
            image_files.dicom_series(
                path, part, number, ImageType=["ORIGINAL", "PRIMARY", letter], **scanner
            )
    words = "--frame-time", 3.5, "--spacing", 1, 1
    (spot,) = cli.json("thermal", path, "-o", tmp_path / "out", *RUN, *words)["spots"]
    assert spot["rise_c"] == pytest.approx(25, abs=1.5)
