"""From a PACS export to a map in PACS."""

import gzip
import os
import shutil
import socket
import subprocess
import time

import attrs
import numpy as np
import pandas as pd
import pydicom
import pytest

import claret
import claret_mrsi as mrsi
from claret.io import open_image

IDENTITY = {"name": "Müller^Zoë", "patient_id": "0047110815", "date": "20240229"}
SECRETS = ("Müller", "MULLER", "Zoë", "0047110815", "20240229", "19700101")
LESION = np.array([28.0, 25, 14])
SMALL = {"grid": (10, 10, 3), "points": 256}
OBLIQUE = np.array([[-11, 0, 0, 49.5], [0, -11.6, -3.6, 55.8], [0, -3.1, 13.5, 0.4], [0, 0, 0, 1]])
OBLIQUE[:3, 2] = 14 * np.cross(*OBLIQUE[:3, :2].T) / np.linalg.norm(np.cross(*OBLIQUE[:3, :2].T))


@pytest.fixture(scope="module")
def patient():
    return mrsi.simulate_patient(seed=1, lesion_mm=LESION, affine=OBLIQUE, **SMALL)


@pytest.fixture(scope="module")
def original(patient, tmp_path_factory):
    return mrsi.write_export(
        patient, tmp_path_factory.mktemp("x") / "MULLER_0047110815", **IDENTITY
    )


@pytest.fixture
def export(original, tmp_path):
    return shutil.copytree(original, tmp_path / original.name)


@pytest.fixture(scope="module")
def mapped(cli, original):
    out, pacs = original.with_name("map"), original.with_name("pacs")
    return cli.json("quantify", original, "-o", out, "--dicom", pacs), out, pacs


def edit(export, series, copy_as=None, **fields):
    """Change the headers of a series, or of a copy of it."""
    for file in sorted(export.glob(f"DICOM/*/SE{series:06}/*")):
        data = pydicom.dcmread(file)
        if copy_as:
            data.SeriesNumber, data.SeriesInstanceUID = copy_as, f"1.2.3.{copy_as}"
        for keyword, value in fields.items():
            setattr(data, keyword, value)
        data.save_as(export / f"{copy_as}-{file.name}" if copy_as else file)


def assert_anonymous(folder):
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        assert not [word for word in SECRETS if word.encode() in content or word in file.name]


def tool(name):
    if not shutil.which(name) and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    return name


def test_a_scan_is_paired_with_its_anatomy_and_water(cli, patient, export):
    edit(export, 2, SeriesDescription="t2 Müller 29.02.2024")
    edit(export, 2, copy_as=8, SeriesDescription="flair", FrameOfReferenceUID="1.2.3")
    shutil.copy(next(export.glob("DICOM/*/SE000003/*")), export / "sent twice")
    (export / "broken").write_bytes(bytes(128) + b"DICM" + b"\x02\x00")
    (found,) = mrsi.read_export(export).scans()
    assert np.array_equal(found.scan.fids, patient.scan.fids) and not found.scan.notes
    assert found.scan.affine == pytest.approx(OBLIQUE, abs=1e-3)
    assert np.array_equal(found.anatomy.values, patient.anatomy.values[:, :, ::-1])  # left-handed
    assert found.choices[1:] == (
        "The anatomy is series 2 (t2 … …).",
        "The water reference is series 4 (csi_se_2).",
    )
    info = cli.json("info", export)
    assert info["shape"] == [10, 10, 3, 256] and "Damaged" in info["choices"][-1]


def test_what_is_ambiguous_or_foreign_is_not_guessed(cli, export, tmp_path):
    out = "-o", tmp_path / "out"
    edit(export, 3, copy_as=9)
    assert (
        "--series" in (question := cli.error("quantify", export, *out)) and "series 9" in question
    )
    assert "--series" in cli.json("info", export)["question"]
    assert "water reference" in cli.error("quantify", export, "--series", 4, *out)
    assert mrsi.open_scan(export, series=9, anatomy=5).anatomy.shape == (32, 32, 14)
    for series in (1, 2, 4, 5):
        edit(export, series, FrameOfReferenceUID="1.2.3")
    alone = mrsi.open_scan(export, series=3)
    assert alone.anatomy is None and alone.water is None
    assert "another frame of reference" in alone.choices[1]
    assert "cannot be the anatomy" in cli.error(
        "quantify", export, "--series", 3, "--anatomy", 2, *out
    )
    assert "Only water" in cli.error("quantify", water := next(export.glob("*/*/SE000004")), *out)
    assert cli.json("info", water)["shape"] == [10, 10, 3, 256]


def test_a_real_siemens_file_is_found_without_its_ending(real_data, tmp_path):
    (folder := tmp_path / "a" / "b").mkdir(parents=True)
    shutil.copy(real_data / "mrs/vendor/siemens_te30.IMA", folder / "00001")
    assert mrsi.open_scan(tmp_path).scan.echo_time_ms == 30


def test_one_command_finds_the_lesion_and_keeps_the_identity_out(mapped):
    summary, out, _ = mapped
    assert np.linalg.norm(summary["lesion"]["peak_mm"] - LESION) < 20
    assert summary["unit"] == "mM"
    index, table = open_image(out / "cni.nii.gz"), pd.read_csv(out / "voxels.csv")
    assert index.values.ravel() == pytest.approx(table.cni.fillna(0), rel=1e-5)
    assert_anonymous(out)


def test_the_series_show_the_lesion_at_its_place_in_the_patients_study(mapped, original):
    source, red = pydicom.dcmread(next(original.glob("DICOM/*/SE000003/*"))), []
    files = [pydicom.dcmread(file) for file in sorted(mapped[2].glob("*.dcm"))]
    assert len(files) == 4 and len({data.SeriesInstanceUID for data in files}) == 2
    for data in files:
        assert (data.PatientName, data.StudyInstanceUID) == ("Müller^Zoë", source.StudyInstanceUID)
        assert data.ImageType[0] == "DERIVED" and "RESEARCH" in data.SeriesDescription
    for data in files[:-1]:
        pixels = data.pixel_array[:, :-30].astype(int)  # without the color bar
        places = np.argwhere(pixels[..., 0] > pixels[..., 2] + 80)[:, ::-1] * data.PixelSpacing
        directions = np.reshape(data.ImageOrientationPatient, (2, 3))
        red += list((data.ImagePositionPatient + places @ directions) * [-1, -1, 1])
    assert np.linalg.norm(np.mean(red, axis=0) - LESION) < 10


def test_the_series_are_valid(mapped):
    for file in mapped[2].glob("*.dcm"):
        said = subprocess.run([tool("dciodvfy"), file], capture_output=True, text=True).stderr
        assert "SCImage" in said and "Error" not in said


def test_the_series_come_back_from_a_storage_server(mapped, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    sent = sorted(mapped[2].glob("*.dcm"))
    send = [tool("storescu"), "127.0.0.1", port, *sent]
    with subprocess.Popen([tool("storescp"), "--output-directory", tmp_path, port]) as server:
        try:
            for _ in range(50):
                time.sleep(0.1)
                assert server.poll() is None
                if not subprocess.run(send, capture_output=True).returncode:
                    break
        finally:
            server.terminate()
    stored = {data.SOPInstanceUID: data for data in map(pydicom.dcmread, tmp_path.iterdir())}
    for data in map(pydicom.dcmread, sent):
        assert np.array_equal(stored[data.SOPInstanceUID].pixel_array, data.pixel_array)


def test_predict_takes_an_export_and_a_shared_study_names_no_patient(cli, export, tmp_path):
    cohort = mrsi.simulate_cohort(tmp_path / "cohort", patients=5, grid=(8, 8, 1), points=256)
    study = claret.load_suite("brain").only(["ridge"]).run(cohort)
    study.save(file := tmp_path / "study.h5")
    words = "predict", file, export, "--dicom", tmp_path / "pacs", "-o"
    found = cli.json(*words, tmp_path / "out")
    assert np.linalg.norm(found["lesion"]["peak_mm"] - LESION) < 25
    assert len(list(tmp_path.glob("pacs/*.dcm"))) == 4
    assert "The spectra, aligned and phased" in (tmp_path / "out/report.html").read_text("utf-8")
    assert_anonymous(tmp_path / "out")
    assert "--force" in cli.error(*words, tmp_path / "again")
    assert "water reference" in cli.error(
        "predict", file, export, "--series", 4, "-o", tmp_path / "w"
    )
    cli("share", file, "-o", tmp_path / "shared.h5")
    shared = claret.Study.load(tmp_path / "shared.h5")
    assert shared.reader.memory.patients == shared.reader.memory.fingerprints == ()
    assert b"sub-0" not in (tmp_path / "shared.h5").read_bytes()
    assert mrsi.predict_scan(shared, export).tumor.shape == (10, 10, 3)


def test_import_keeps_pseudonyms_as_patients_come(cli, patient, export, tmp_path):
    cohort, key = tmp_path / "cohort", tmp_path / "cohort.key.csv"
    assert cli.json("import", export, "-o", cohort)["added"] == ["sub-0001_ses-1_run-1_mrsi"]
    (labels := cohort / "sub-0001_ses-1_run-1_mrsi.labels.csv").write_text("x,y,z,class\n")
    for gain, who in ((2, IDENTITY | {"date": "20240601"}), (3, {"patient_id": "0001"})):
        other = attrs.evolve(patient.scan, fids=gain * patient.scan.fids)
        mrsi.write_export(attrs.evolve(patient, scan=other), export, **who)
    pd.read_csv(key).to_csv(key, sep=";", index=False)  # as a spreadsheet saves it, without zeros
    again = cli.json("import", export, "-o", cohort)
    assert sorted(again["added"]) == ["sub-0001_ses-2_run-1_mrsi", "sub-0002_ses-1_run-1_mrsi"]
    entries = mrsi.list_cohort(cohort)
    assert [entry.patient for entry in entries] == ["sub-0001", "sub-0001", "sub-0002"]
    assert all(e.anatomy.name == e.path.name.replace("mrsi", "anat") for e in entries)
    assert labels.exists() and "Müller" in key.read_text("utf-8")
    assert_anonymous(cohort)
    assert "2 patients" in cli.error("quantify", export, "-o", tmp_path / "out")
    assert "outside the cohort" in cli.error(
        "import", export, "-o", cohort, "--key", cohort / "k.csv"
    )
    key.unlink()
    assert "--key" in cli.error("import", export, "-o", cohort)
