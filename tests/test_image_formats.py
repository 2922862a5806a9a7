"""One calibrated image in every format gives the same answers through every command."""

import types

import nibabel
import numpy as np
import pandas as pd
import PIL.Image
import pytest
import SimpleITK as sitk
import tifffile

import claret
import claret_mrsi
from claret.hookspecs import Entry, hookimpl
from claret.io import Image, ImageFormat, list_images, on_grid, open_image, write_image
from tests import image_files
from tests.image_files import AFFINE, FRAME_S, SIZES_MM, WRITERS

T, Z, Y, X = np.ogrid[:6, :8, :48, :56]
CENTERS = [(3.5, 14, 16), (3.5, 33, 38)]
LABELS = sum(
    n * (np.hypot(2 * (Z - z), np.hypot(0.5 * (Y - y), 0.4 * (X - x - T))) < 3.9)
    for n, (z, y, x) in enumerate(CENTERS, 1)
).astype("u2")
NOISE = np.random.default_rng(0).normal(size=LABELS.shape)
GRAY = (100 + 400 * (LABELS > 0) + 10 * NOISE).astype("u2")


@pytest.fixture(params=WRITERS)
def save(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def saved(values, folder="in"):
        (tmp_path / folder).mkdir()
        WRITERS[request.param](path := tmp_path / folder / request.param, values)
        return path

    return saved


def sizes_mm(path, axes="zyx"):
    return pytest.approx(open_image(path).in_unit("mm").sizes(axes), rel=1e-4)


def test_values_axes_spacing_and_times(save):
    image = open_image(path := save(GRAY))
    assert np.array_equal(image.read("tzyx"), GRAY)
    assert np.array_equal(image.read("xy", t=2, z=3, y=slice(5, 9)), GRAY[2, 3, 5:9].T)
    assert sizes_mm(path) == SIZES_MM and image.times_s == pytest.approx(FRAME_S * np.arange(6))
    assert image.affine is None or image.affine == pytest.approx(AFFINE)


def test_segment(cli, save):
    cli("segment", save(GRAY[:1]), "-o", "out", "--no-report")
    table = pd.read_csv("out/objects.csv").sort_values("y")
    expected = 1000 * np.multiply(CENTERS, SIZES_MM)
    assert table[["z", "y", "x"]].to_numpy() == pytest.approx(expected, abs=250)
    assert sizes_mm(list_images("out")[0]) == SIZES_MM


def test_track(cli, save):
    cli("track", path := save(LABELS), "-o", "out.csv", "--no-report")
    table, per_mm = pd.read_csv("out.csv"), {"mm": 1, "µm": 1000}[open_image(path).unit]
    assert table.groupby("track").size().tolist() == [6, 6]
    first = table[table.t == 0][["z", "y", "x"]].to_numpy() / per_mm
    assert first == pytest.approx(np.multiply(CENTERS, SIZES_MM), abs=0.01)


@pytest.mark.parametrize("ending", [".nii.gz", ".tif", ".nrrd", ".mha"])
def test_fuse(cli, save, ending):
    masks = [save(LABELS[t : t + 1], f"rater{t}") for t in range(3)]
    cli("fuse", *masks, "-o", "c" + ending, "--method", "vote", "--no-report")
    assert np.array_equal(open_image("c" + ending).read("zyx"), np.median(LABELS[:3], axis=0))
    assert sizes_mm("c" + ending) == SIZES_MM
    if ending != ".tif":
        assert sitk.ReadImage("c" + ending).GetSpacing() == pytest.approx(SIZES_MM[::-1], rel=1e-4)


def test_thermal(cli, save):
    heat = 20 * np.exp(-((0.5 * (Y - 20)) ** 2 + (0.4 * (X - 30)) ** 2) / 18) * (Z == 1)
    celsius = np.rint(37 + heat * np.reshape([0, 0, 0.8, 1, 0.3, 0.1], T.shape) + NOISE / 2)
    path = save(celsius[:, :2].astype("u2"))
    spacing = cli.json("thermal", path, "-o", "out", "--heating", 30, 90, "--no-report")
    assert [spacing["spots"][0][axis] for axis in "xyz"] == pytest.approx([30, 20, 1], abs=1)
    assert sizes_mm("out/classes.nii.gz") == SIZES_MM


def test_angio(cli, save):
    bar = 100 + 400 * (abs(X - 30) < 3) + 10 * NOISE[:1, :1]
    found = cli.json("angio", save(bar.astype("u2")), "-o", "out", "--no-report")["metrics"][0]
    assert found["diameter_um"] == pytest.approx(5 * 400, rel=0.2)
    assert sizes_mm("out/vessels.tif", "yx") == SIZES_MM[1:]


def test_anatomy(save):
    if open_image(path := save(GRAY[:1])).affine is None:
        with pytest.raises(claret.InputError, match="states no position"):
            claret_mrsi.read_anatomy(path)
    else:
        anatomy = claret_mrsi.read_anatomy(path)
        assert np.array_equal(anatomy.values, GRAY[0].T) and anatomy.affine == pytest.approx(AFFINE)


def test_spacing_is_z_y_x_whatever_the_files_order(cli, save):
    path = save(LABELS[:1])
    assert open_image(path, spacing=(3, 2, 1)).sizes("zyx") == (3, 2, 1)
    for command in ("segment", "track", "fuse"):
        assert "spacing as Z Y X" in cli.error(
            command, path, "--spacing", 1, 1, "-o", "o.tif"[: 5 if command == "fuse" else 1]
        )


def test_segments_without_their_empty_frames_meet_other_masks(cli, tmp_path):
    series = image_files.dicom_series(tmp_path / "mr", GRAY[:1])
    masks = [np.roll(LABELS[0], z, 0).astype("u1") for z in (-1, 0, 1)]
    for n, mask in enumerate(masks):
        image_files.dicom_seg(tmp_path / f"{n}.dcm", mask, series)
    out, vote = tmp_path / "c.nii", np.median(masks, axis=0)
    fuse = (
        "fuse",
        *tmp_path.glob("*.dcm"),
        "-o",
        out,
        "--method",
        "vote",
        "--no-report",
        "--force",
    )
    cli(*fuse, "--image", tmp_path / "mr")
    assert np.array_equal(nibabel.load(out).get_fdata().T, vote)
    cli(*fuse, "--dataset", "part 2")
    assert nibabel.load(out).get_fdata().sum() == np.sum(vote == 2)


def test_contours_are_filled_on_their_images_with_their_holes(tmp_path):
    image_files.dicom_series(tmp_path / "mr", GRAY[:1])
    boxes = [(2, 10, 29, 5, 24), (2, 15, 16, 10, 12), (3, 10, 19, 5, 24)]
    image_files.rtstruct(path := tmp_path / "rs.dcm", GTV=boxes, Skin=[(4, 0, 40, 0, 40)])
    expected = np.zeros(GRAY.shape[1:], int)
    for z, top, bottom, left, right in boxes:
        expected[z, top : bottom + 1, left : right + 1] ^= 1
    assert np.array_equal(on_grid(open_image(path, "GTV"), open_image(tmp_path / "mr")).T, expected)
    assert 2 * open_image(path, "GTV").values.sum() == pytest.approx(0.4 * expected.sum(), rel=0.1)
    with pytest.raises(claret.InputError, match="--dataset: GTV, Skin"):
        open_image(path)


def test_a_folder_of_several_series_asks_and_a_missing_slice_is_refused(tmp_path):
    image_files.dicom_series(tmp_path, GRAY[:1], 3, SeriesDescription="T2")
    image_files.dicom_series(tmp_path, LABELS[:1], 4, RescaleSlope=2, RescaleIntercept=-1)
    with pytest.raises(claret.InputError, match=r"--dataset: 3 \(T2\), 4"):
        open_image(tmp_path)
    assert np.array_equal(open_image(tmp_path, "4").read("zyx"), 2.0 * LABELS[0] - 1)
    (tmp_path / f"3{hash((0, 4)) % 10**9}").unlink()
    with pytest.raises(claret.InputError, match="some are missing"):
        open_image(tmp_path, "3").read("zyx")


def test_channels_of_labels_are_asked_about(cli, tmp_path):
    both = np.stack([0 * LABELS[:, 3], LABELS[:, 3]], 1)
    tifffile.imwrite(path := tmp_path / "a.tif", both, imagej=True, metadata={"axes": "TCYX"})
    assert "--channel" in cli.error("track", path, "-o", tmp_path / "a.csv")
    assert (
        cli.json("track", path, "-o", tmp_path / "a.csv", "--channel", 1, "--no-report")["tracks"]
        == 2
    )


def test_a_misnamed_file_is_known_by_its_content(tmp_path):
    PIL.Image.fromarray(values := LABELS[0, 3].astype("u1")).save(tmp_path / "a.tif", "PNG")
    assert np.array_equal(open_image(tmp_path / "a.tif").values, values)


def test_folders_are_listed_in_natural_order_with_stores_as_images(tmp_path):
    for name in ("t10.png", "t2.PNG", "._t2.png", "notes.txt", "well/a.nii.gz"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"0")
    image_files.ome_zarr(tmp_path / "t3.zarr", GRAY[:1])
    image_files.dicom_series(tmp_path / "mr", GRAY[:1])
    names = [path.name for path in list_images(tmp_path, recursive=True)]
    assert names == ["mr", "t2.PNG", "t3.zarr", "t10.png", "a.nii.gz"]
    assert list_images(tmp_path / "t3.zarr") == [tmp_path / "t3.zarr"]


def test_uneven_frame_times_survive_writing(tmp_path):
    image = Image(GRAY[:3], axes="tzyx").with_times([5, 6, 9.5])
    write_image(image, tmp_path / "a.tif")
    assert open_image(tmp_path / "a.tif").times_s.tolist() == [0, 1, 4.5]


class TextImage(ImageFormat):
    suffixes = (".pixels",)

    def images(self, path):
        return {"": Image(np.loadtxt(path), axes="yx", spacing={"y": 2, "x": 2}, unit="µm")}


def test_a_third_party_adds_a_format(cli, tmp_path, monkeypatch):
    entry = Entry("image-format", "pixels", f"{__name__}:TextImage", "Numbers as text")
    plugin = types.SimpleNamespace(CLARET_API=1, claret_components=hookimpl(lambda: [entry]))
    monkeypatch.setattr(claret.installed(), "_claims", dict(claret.installed()._claims))
    monkeypatch.setattr(claret.installed(), "packages", dict(claret.installed().packages))
    claret.installed().register(type("Plugin", (), vars(plugin)), "claret-pixels")
    np.savetxt(tmp_path / "a.pixels", LABELS[0, 3])
    cli("fuse", *[tmp_path / "a.pixels"] * 2, "-o", tmp_path / "c.tif", "--no-report")
    assert open_image(tmp_path / "c.tif").sizes("yx") == (2, 2)


@pytest.mark.parametrize(
    ("name", "dataset", "lengths", "sizes", "total"),
    [
        ("zeiss_plane.czi", None, {"y": 325, "x": 475}, {"y": 1.0833, "x": 1.0833}, 563_709_458),
        ("nikon_cluster.nd2", None, {"t": 3, "z": 10, "c": 2, "y": 31, "x": 38},
         {"z": 0.5, "x": 0.1678}, 4_832_891),
        ("leica_xz.lif", "xzt", {"t": 20, "c": 2, "z": 128, "x": 128}, {"x": 0.1403}, 5_529_504),
        ("leica_xz.lif", "xzy", {"y": 23, "c": 2, "z": 128, "x": 128}, {"y": 0.2291}, 4_624_148),
        ("leica_xz.lif", "xz", {"c": 2, "z": 512, "x": 512}, {"z": 0.1027}, 4_310_826),
        ("idr_6001240.ome.zarr", None, {"c": 2, "z": 236, "y": 68, "x": 67},
         {"z": 0.5002, "x": 1.4416}, None),
        ("liver_seg.dcm", None, {"x": 512, "y": 512, "z": 3}, {"x": 0.8105, "z": 1}, 107_098),
        ("liver_seg.nrrd", None, {"x": 512, "y": 512, "z": 3}, {"x": 0.8105, "z": 1}, 107_098),
        ("fractional_seg.dcm", None, {"x": 16, "y": 16, "z": 3}, {"x": 0.4883, "z": 1.25}, None),
    ],
)  # fmt: skip
def test_real_files(real_data, name, dataset, lengths, sizes, total):
    image = open_image(real_data / "formats" / name, dataset)
    assert dict(zip(image.axes, image.shape, strict=True)) == lengths
    assert {axis: image.spacing[axis] for axis in sizes} == pytest.approx(sizes, abs=1e-4)
    assert image.values.sum() == total if total else image.values.any()


def test_real_masks(real_data):
    import highdicom

    folder = real_data / "formats"
    liver = open_image(folder / "liver_seg.nrrd")
    assert np.array_equal(on_grid(open_image(folder / "liver_seg.dcm"), liver), liver.values)
    overlapping = claret.io.open_images(folder / "overlapping_seg.dcm")
    with pytest.raises(claret.InputError, match="overlap"):
        overlapping.pop("").read("xyz")
    marked = highdicom.seg.segread(folder / "overlapping_seg.dcm").pixel_array.sum()
    assert len(overlapping) == 5 and sum(s.values.sum() for s in overlapping.values()) == marked
    heart = open_image(folder / "breast_rtstruct.dcm", "Heart")
    area = sum(
        abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
        for x, y, _ in map(np.transpose, heart.meta["contours"])
    )
    assert heart.values.sum() == pytest.approx(area, rel=0.01)
