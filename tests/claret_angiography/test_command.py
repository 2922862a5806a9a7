import h5py
import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
from scipy.io import savemat

from claret.imaging import dice
from claret_angiography import Volume, clean, open_volume


@pytest.fixture
def volume(scan, labels, tmp_path):
    np.save(tmp_path / "scan.npy", scan[0])
    image = np.zeros(scan[1].shape, "u1")
    image[list(labels)] = list(labels.values())
    tifffile.imwrite(tmp_path / "labels.tif", image, compression="zlib")
    return tmp_path / "scan.npy"


def test_a_volume_with_labels_and_its_model_on_another_run(cli, volume, scan, tmp_path):
    out, model = tmp_path / "out", tmp_path / "out" / "model.h5"
    options = "--labels", tmp_path / "labels.tif", "--save-model", model, "--masked-volume"
    summary = cli.json("angio", volume, "-o", out, "--pixel-size", 6.25, *options)
    mask = tifffile.imread(out / "mask.tif")
    assert dice(mask, scan[1]) > 0.8
    assert len(summary["validation"]) == len(pd.read_csv(out / "validation.csv")) == 4
    projection = tifffile.imread(out / "masked_flow.tif").max(axis=1)
    assert np.array_equal(tifffile.imread(out / "projection.tif"), projection)
    metrics = pd.read_csv(out / "metrics.csv").iloc[0]
    assert metrics.area_density == pytest.approx(tifffile.imread(out / "vessels.tif").mean())
    assert "stripe spectrum" in (out / "report.html").read_text("utf-8")
    cli("angio", volume, "-o", tmp_path / "again", "--model", model, "--no-report")
    assert np.array_equal(tifffile.imread(tmp_path / "again" / "mask.tif"), mask)


def test_the_papers_method_needs_labels(cli, volume, tmp_path):
    words = "angio", volume, "-o", tmp_path / "out", "--method", "paper", "--no-report"
    assert "needs --labels" in cli.error(*words)
    assert len(cli.json(*words, "--labels", tmp_path / "labels.tif")["validation"]) == 4


def write_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["scan/field"], file["time"] = values, np.arange(3)


def write_mat73(path, values):
    pairs = np.ascontiguousarray(values.T).view([("real", "f4"), ("imag", "f4")])
    write_hdf5(path, pairs)


WRITERS = {
    "c.npy": (np.save, {}),
    "fortran.npy": (lambda path, v: np.save(path, np.asfortranarray(v)), {}),
    "big.npy": (lambda path, v: np.save(path, v.astype(">c16")), {}),
    "turned.npy": (lambda path, v: np.save(path, v.transpose(2, 3, 1, 0).copy()), {"axes": "zxrp"}),
    "a.npz": (np.savez, {}),
    "a.h5": (write_hdf5, {}),
    "old.mat": (lambda path, v: savemat(path, {"field": v, "rate": 180}), {}),
    "new.mat": (write_mat73, {}),
    "plain.tif": (lambda path, v: tifffile.imwrite(path, v, photometric="minisblack"), {}),
    "packed.tif": (lambda path, v: tifffile.imwrite(path, v, compression="zlib"), {}),
    "stack.tif": (lambda path, v: tifffile.imwrite(path, np.concatenate(v)), {"repeats": 5}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_mask(scan, tmp_path, name):
    write, options = WRITERS[name]
    write(tmp_path / name, scan[0][:6])
    mask = clean(open_volume(tmp_path / name, **options)).mask
    assert np.array_equal(mask, clean(Volume(scan[0][:6])).mask)


@pytest.mark.parametrize("kind", ["amplitudes", "spectra", "ready"])
def test_other_kinds_of_volume(scan, tmp_path, kind):
    repeats, truth = scan[0][:12], scan[1][:12]
    frames = [Volume(repeats).frame(n) for n in range(12)]
    arrays = {
        "amplitudes": {"a": (100 * np.abs(repeats)).astype("u2")},
        "spectra": {"a": 9 + np.fft.irfft(repeats, 2 * repeats.shape[2], axis=2)},
        "ready": {"flow": [7 * f.flow for f in frames], "structure": [f.structure for f in frames]},
    }
    np.savez(tmp_path / "scan.npz", **arrays[kind])
    volume = open_volume(tmp_path / "scan.npz", spectra=kind == "spectra")
    assert dice(clean(volume).mask, truth) > 0.65


def test_a_folder_of_en_face_images(cli, tmp_path):
    (folder := tmp_path / "images").mkdir()
    bar = np.zeros((64, 80), "u1")
    bar[:, 30:35] = 200
    noisy = bar + np.random.default_rng(0).integers(40, size=bar.shape, dtype="u1")
    PIL.Image.fromarray(noisy).convert("RGBA").save(folder / "<b>.png")
    calibration = {"imagej": True, "resolution": (0.1, 0.1), "metadata": {"unit": "um"}}
    tifffile.imwrite(folder / "b.tif", bar, **calibration)
    first, second = cli.json("angio", folder, "-o", tmp_path / "out")["metrics"]
    assert first["diameter_px"] == pytest.approx(5, rel=0.05)
    assert second["diameter_um"] == pytest.approx(50, rel=0.05)
    assert np.array_equal(tifffile.imread(tmp_path / "out" / "b_vessels.tif"), bar > 0)
    assert "<b>.png" not in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (np.ones((5, 40, 32, 32), "c8"), [], "unclear"),
        (np.ones((20, 32, 32), "f4"), [], "unclear"),
        (np.ones((2, 1, 32, 32), "c8"), [], "two or more repeats"),
        (np.ones((2, 3, 32, 32), "c8"), ["--axes", "pzzx"], "do not fit"),
        (np.ones((7, 32, 32), "c8"), ["--repeats", 2], "no multiple"),
        (np.full((2, 3, 32, 32), np.nan), [], "position 0: it holds NaN"),
        (np.full((2, 3, 32, 32), -20.0), [], "negative"),
        (np.full((32, 32), np.nan), [], "NaN"),
        (np.ones((32, 32)), ["--spectra"], "goes only with"),
        (np.array([["a"]]), [], "no image"),
    ],
)
def test_bad_input_gets_a_message(cli, tmp_path, values, options, cause):
    np.save(tmp_path / "bad.npy", values)
    message = cli.error("angio", tmp_path / "bad.npy", "-o", tmp_path / "out", *options)
    assert "bad.npy" in message
    assert cause in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["c.npy", "a.h5", "old.mat", "plain.tif", "packed.tif"])
def test_a_file_that_is_cut_short(cli, scan, tmp_path, name):
    WRITERS[name][0](path := tmp_path / name, scan[0][:4])
    path.write_bytes(path.read_bytes()[:500_000])
    assert name in cli.error("angio", path, "-o", tmp_path / "out")


def test_a_plain_mask_is_not_taken_for_labels(cli, volume, scan, tmp_path):
    np.save(tmp_path / "mask.npy", scan[1])
    message = cli.error("angio", volume, "-o", tmp_path / "out", "--labels", tmp_path / "mask.npy")
    assert "2 for vessels" in message
