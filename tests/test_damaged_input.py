"""Every command on empty, truncated and misnamed files."""

import gzip
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile

import claret_mrsi as mrsi
from tests.simulation import frame

STUDY = Path(__file__).parent / "stored/table-study-1.h5"
COMMANDS = {
    "train": ("t.csv", ["train", "{}", "-o", "out.h5"]),
    "train --suite": ("s.toml", ["train", "good/t.csv", "--suite", "{}", "-o", "out.h5"]),
    "predict": ("t.csv", ["predict", STUDY, "{}", "-o", "out.csv"]),
    "validate": ("t.csv", ["validate", STUDY, "{}", "-o", "out.html", "--other-patients"]),
    "report": ("s.h5", ["report", "{}", "-o", "out.html"]),
    "compare": ("s.h5", ["compare", STUDY, "{}", "-o", "out.html"]),
    "info": ("scan.nii.gz", ["info", "{}"]),
    "convert": ("scan.nii.gz", ["convert", "{}", "-o", "out.nii.gz"]),
    "quantify": ("scan.nii.gz", ["quantify", "{}", "-o", "out"]),
    "fuse": ("v.nii.gz", ["fuse", "good/v.nii.gz", "{}", "-o", "out.nii.gz"]),
    "fuse votes": ("t.csv", ["fuse", "{}", "-o", "out.csv"]),
    "segment": ("i.tif", ["segment", "{}", "-o", "out"]),
    "track": ("t.csv", ["track", "{}", "-o", "out.csv"]),
    "track images": ("i.tif", ["track", "{}", "-o", "out.csv"]),
    "thermal": ("v.nii.gz", ["thermal", "{}", "-o", "out", "--heating", 0, 5]),
    "angio": ("a.npy", ["angio", "{}", "-o", "out"]),
    "angio en face": ("i.tif", ["angio", "{}", "-o", "out"]),
}


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("good"), np.random.default_rng(0)
    frame(rows=12, channels=6).to_csv(folder / "t.csv", index=False)
    (folder / "s.toml").write_text('classifiers = ["ridge", "forest"]')
    shutil.copy(STUDY, folder / "s.h5")
    mrsi.write_scan(mrsi.simulate_patient(grid=(2, 2, 1), points=128).scan, folder / "scan.nii.gz")
    volume = rng.integers(2, size=(20, 20, 20), dtype="u1")
    nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), folder / "v.nii.gz")
    tifffile.imwrite(folder / "i.tif", rng.integers(9, size=(40, 40), dtype="u2"))
    np.save(folder / "a.npy", rng.normal(size=(6, 3, 20, 20)).astype("c8"))
    return folder


@pytest.mark.parametrize("damage", ["missing", "empty", "truncated", "misnamed"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_damaged_file_is_named_and_nothing_is_written(
    cli, good, tmp_path, monkeypatch, command, damage
):
    monkeypatch.chdir(tmp_path)
    Path("good").symlink_to(good)
    name, words = COMMANDS[command]
    (bad := Path("März 1", name)).parent.mkdir()
    whole, other = (
        (good / name).read_bytes(),
        good / ("v.nii.gz" if name in ("i.tif", "a.npy") else "i.tif"),
    )
    content = {
        "empty": b"",
        "truncated": whole[: len(whole) // 2 + 9],
        "misnamed": other.read_bytes(),
    }
    if damage in content:
        bad.write_bytes(content[damage])
    assert str(bad) in cli.error(*(bad if word == "{}" else word for word in words))
    assert sorted(path.name for path in Path().iterdir()) == ["März 1", "good"]


def huge(name):
    """A small file whose header claims terabytes."""
    if name.endswith(".nii.gz"):
        header = nibabel.Nifti1Header()
        header.set_data_dtype("c8" if "scan" in name else "u1")
        header.set_data_shape((30_000, 30_000, 300, 512))
        Path(name).write_bytes(gzip.compress(header.binaryblock + bytes(99)))
    elif name.endswith(".npy"):
        with Path(name).open("wb") as file:
            header = {"descr": "<c8", "fortran_order": False, "shape": (10**5, 5, 10**4, 10**4)}
            np.lib.format.write_array_header_1_0(file, header)
    else:
        tifffile.imwrite(name, np.zeros((8, 8), "u2"), metadata=None)
        with tifffile.TiffFile(name, mode="r+") as file:
            for tag in ("ImageWidth", "ImageLength"):
                file.pages[0].tags[tag].overwrite(2_000_000)


@pytest.mark.parametrize(
    "command", [c for c, (name, _) in COMMANDS.items() if name.endswith((".gz", ".npy", ".tif"))]
)
def test_a_header_that_claims_too_much_is_refused_under_a_cap(good, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    Path("good").symlink_to(good)
    name, words = COMMANDS[command]
    huge(name)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    typed = [
        sys.executable,
        "-m",
        "claret",
        *(name if word == "{}" else str(word) for word in words),
    ]
    done = subprocess.run(typed, preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 2 and name in done.stderr, done.stderr
    assert "allocate" not in done.stderr
