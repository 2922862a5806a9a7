import numpy as np
import pandas as pd
import PIL.Image
import pytest
from scipy import ndimage

from claret.imaging import dice
from claret.io import open_image
from claret_fusion import read_panel, simulate

CASES = [simulate("careless", (96, 96), radius=14 + 2 * n, seed=n, modalities=0) for n in range(6)]


def save(folder, pattern):
    for n, case in enumerate(CASES):
        for rater, mask in zip("abcde", case.masks, strict=True):
            if (n, rater) != (0, "e"):
                (path := folder / pattern.format(case=f"case{n}", rater=rater)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                PIL.Image.fromarray(mask).save(path)
    return folder


@pytest.mark.parametrize(
    "pattern", ["{case}/{rater}.png", "{case}/{case}_{rater}.png", "{case}_{rater}.png"]
)
def test_the_raters_are_learned_across_the_cases(cli, tmp_path, pattern):
    found = cli.json("fuse", save(tmp_path / "in", pattern), "-o", tmp_path / "out", "--no-report")
    raters = pd.read_csv(tmp_path / "out/raters.csv", index_col="rater")
    assert raters.cases.tolist() == [6, 6, 6, 6, 5]
    assert raters.weight[:2].min() > 1.5 * raters.weight[2:].max()
    assert found["pairs"][0]["dice"] == pytest.approx(np.mean([dice(*c.masks[:2]) for c in CASES]))
    for n, case in enumerate(CASES[1:], 1):
        ours = open_image(tmp_path / f"out/consensus/case{n}.png").values
        assert dice(ours, case.truth) > dice(case.masks.sum(axis=0) > 2, case.truth)


def test_folders_by_rater_are_not_taken_for_cases(cli, tmp_path):
    words = "fuse", save(tmp_path / "in", "{rater}/{case}.png"), "-o", tmp_path / "out"
    assert "--subfolders raters" in cli.error(*words)
    assert len(cli.json(*words, "--subfolders", "raters")["cases"]) == 6
    assert "Cases to look at" in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_table_lists_a_cohort(cli, tmp_path):
    save(tmp_path, "{case}{rater}.png")
    rows = [f"case{n},{rater},case{n}{rater}.png" for n in (1, 2) for rater in "abc"]
    (tmp_path / "masks.csv").write_text("\n".join(["Case,Rater,Mask", *rows]))
    found = cli.json("fuse", tmp_path / "masks.csv", "-o", tmp_path / "out", "--no-report")
    assert [row["case"] for row in found["cases"]] == ["case1", "case2"]


Y, X = np.indices((60, 80))
TWO = np.select([np.hypot(Y - 30, X - 20) < 12, np.hypot(Y - 30, X - 58) < 12], [1, 2])


@pytest.mark.parametrize("ending", ["png", "jpg"])
@pytest.mark.parametrize(
    ("colors", "labels"),
    [
        ([[0], [255], [255]], [0, 255, 255]),
        ([[0], [128], [255]], [0, 128, 255]),
        ([[0, 0, 0], [255, 0, 0], [0, 255, 0]], [0, 1, 2]),
        ([[255, 255, 255], [255, 0, 0], [0, 0, 255]], [0, 1, 2]),
    ],
)
def test_painted_masks_with_soft_edges(tmp_path, colors, labels, ending):
    soft = ndimage.gaussian_filter(np.array(colors, float)[TWO], (0.6, 0.6, 0))
    PIL.Image.fromarray(soft.round().astype("u1").squeeze()).save(
        path := tmp_path / f"a.{ending}", quality=90
    )
    panel = read_panel([path] * 2)[0]
    assert len(panel.classes) == len(set(labels))
    found = panel.classes[panel.in_box(np.s_[0:60, 0:80]).codes[0]]
    assert (
        np.mean(
            np.abs(found.astype(int) - np.array(labels)[TWO])
            <= (ending == "jpg") * 0.02 * max(labels)
        )
        > 0.99
    )


def test_palettes_in_another_order_mean_the_same_colors(tmp_path):
    for name, order in (("a.png", [0, 1, 2]), ("b.png", [0, 2, 1])):
        picture = PIL.Image.fromarray(np.array(order, "u1")[TWO])
        picture.putpalette(np.array([[0, 0, 0], [255, 0, 0], [0, 255, 0]], "u1")[order].tobytes())
        picture.save(tmp_path / name)
    assert np.array_equal(*read_panel([tmp_path / "a.png", tmp_path / "b.png"])[0].codes)


def test_an_image_among_the_masks_is_refused(cli, tmp_path):
    image = simulate(modalities=1).images[0]
    for name, values in {"dim": (image - 80).clip(0), "stripped": image * (image > 125)}.items():
        PIL.Image.fromarray(values.astype("u1")).save(path := tmp_path / f"{name}.png")
        assert "image rather than a mask" in cli.error("fuse", path, path, "-o", tmp_path / "c.png")
