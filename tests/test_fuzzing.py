"""The readers on mutated files. CLARET_FUZZ_ROUNDS sets how many mutations each gets."""

import os
import shutil
from pathlib import Path

import attrs
import h5py
import nibabel
import numpy as np
import pytest
import tifffile

import claret
import claret_angiography as angiography
import claret_fusion as fusion
import claret_mrsi as mrsi
import claret_nuclei as nuclei
import claret_quantification as quantification
import claret_thermometry as thermometry
import claret_tracking as tracking
from claret.io import read_table
from tests.simulation import basis_text, frame

pytestmark = pytest.mark.filterwarnings("ignore")
SCAN = attrs.evolve(quantification.simulate_grid((1, 1, 1), points=256).scan, echo_time_ms=30)
VOLUME = np.random.default_rng(0).integers(30, 40, size=(4, 3, 16, 16), dtype="u2")


def mutations(content, rng):
    """Changed, inserted, lost and extreme bytes, mostly in the header."""
    for _ in range(int(os.environ.get("CLARET_FUZZ_ROUNDS", 25))):
        data = bytearray(content)
        for _ in range(rng.integers(1, 4)):
            place = int(len(data) * rng.random() ** 3)
            new = [rng.bytes(2), b"", b"-1", b"0", b"1e999", b"99999999", b"\n", b"nan", b";", b'"']
            data[place : place + rng.integers(0, 6)] = new[rng.integers(len(new))]
        yield bytes(data)


def fuzz(read, path):
    """Each mutation is read, or refused with a message that names the file."""
    for data in mutations(path.read_bytes(), np.random.default_rng(0)):
        path.write_bytes(data)
        try:
            read(path)
        except claret.InputError as error:
            assert path.stem in str(error)


@pytest.mark.parametrize(
    "name",
    [
        "vendor/siemens_te30.rda",
        "vendor/siemens_te30.IMA",
        "vendor/philips_phantom.dcm",
        "in_vivo/te35.spar",
        "in_vivo/te35.sdat",
        "challenge2016/dataset1.RAW",
        "challenge2016/dataset1_WS.txt",
    ],
)
def test_fuzzed_scans(real_data, tmp_path, name):
    for file in (real_data / "mrs").glob(name.rpartition(".")[0] + ".*"):
        shutil.copyfile(file, tmp_path / file.name)

    def read(path):
        scan = mrsi.read_scan(path, *(2.5e-4, 123.2) * (path.suffix == ".RAW"))
        assert (
            0 < scan.dwell_s < 1
            and np.isfinite(scan.frequency_mhz)
            and np.isfinite(scan.fids).all()
        )

    fuzz(read, tmp_path / Path(name).name)


def text(content):
    return lambda path: path.write_text(content)


def copy(source):
    return lambda path: shutil.copy(source, path)


def hdf5(path):
    with h5py.File(path, "w") as file:
        file["temperature"] = VOLUME.T
        file["temperature"].attrs.update(spacing_mm=[1, 1, 3], frame_time_s=2, axes="xyzt")


def nifti(path):
    nibabel.save(nibabel.Nifti1Image(VOLUME.T, np.eye(4)), path)


def tiff(**options):
    metadata = {"axes": "TZYX", "PhysicalSizeX": 0.5, "spacing": 2}
    return lambda path: tifffile.imwrite(path, VOLUME, metadata=metadata, **options)


def numbers(path):
    table = read_table(path)
    table.numbers(table.columns[2:])


def fit(path, work):
    with claret.errors.naming(path):
        return work()


def basis(path):
    found = quantification.read_basis(path)
    fit(path, lambda: quantification.fit_basis(SCAN, found))


def peaks(path):
    found = quantification.read_model(path)
    fit(path, lambda: quantification.fit_peaks(SCAN, found))


def volume(path):
    found = angiography.open_volume(path)
    fit(path, lambda: found.frame(0))


def image(path):
    return claret.io.open_image(path).values


def stack(path):
    nuclei.open_stack(path).scenes[-1].read()


PEAKS = Path(quantification.__file__).parent / "peaks/models/prostate.toml"
LABELS = "x,y,z,quality,class,note\n1,2,0,good,tumor,hm\n0,0,0,poor,,\n"
CELLS = "id,t,y,x,area,parent\n1,0,1.5,2,9,-1\n2,1,2.5,2,8,1\n3,1,0.5,1,7,1\n"
CASES = {
    "table.csv": (text(frame(rows=12, channels=6).to_csv(index=False)), numbers),
    "a.labels.csv": (text(LABELS), lambda path: mrsi.read_labels(path, (4, 4, 1))),
    "votes.csv": (text("item,rater,label\n1,a,x\n1,b,y\n2,a,y\n"), fusion.read_votes),
    "cells.csv": (text(CELLS), tracking.DetectionTable.read_lineage),
    "thesis.toml": (copy(claret.suite_path("thesis")), claret.load_suite),
    "brain.toml": (copy(claret.suite_path("brain")), claret.load_suite),
    "peaks.toml": (copy(PEAKS), peaks),
    "set.BASIS": (text(basis_text(points=512)), basis),
    "study.h5": (copy(Path(__file__).parent / "stored/table-study-1.h5"), claret.Study.load),
    "scan.nii": (lambda path: mrsi.write_scan(SCAN, path), mrsi.read_scan),
    "image.nii": (nifti, image),
    "image.nrrd": (
        lambda path: claret.io.write_image(claret.io.Image(VOLUME, np.eye(4)), path),
        image,
    ),
    "heat.nii": (nifti, lambda path: thermometry.read_series(path, frame_time_s=1)),
    "heat.h5": (hdf5, thermometry.read_series),
    "image.tif": (tiff(), image),
    "ome.tif": (tiff(ome=True, compression="zlib"), stack),
    "imagej.tif": (tiff(imagej=True), stack),
    "stack.h5": (hdf5, stack),
    "volume.npy": (lambda path: np.save(path, VOLUME), volume),
    "volume.tif": (tiff(ome=True, compression="zlib"), volume),
}


@pytest.mark.parametrize("name", CASES)
def test_fuzzed_files(tmp_path, name):
    write, read = CASES[name]
    write(path := tmp_path / name)
    read(path)
    fuzz(read, path)
