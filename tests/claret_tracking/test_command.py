import geff
import newick
import numpy as np
import pandas as pd
import pytest
import tifffile

from claret.io import Image, write_image
from claret_tracking import simulate
from tests.browser import open_offline
from tests.claret_tracking.references import as_table


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cells(folder):
    table = as_table(simulate(20, 10, step=0.7, flow=1, division=0.04, leaving=0, spacing=30))
    table[["z", "y", "x"]] += 30
    table.to_csv("truth.csv", index=False)
    table.drop(columns="parent").sample(frac=1, random_state=0).to_csv("cells.csv", index=False)
    return table


@pytest.fixture
def stack(folder):
    """An empty frame, then three cells; one divides, and one is missed at t = 3."""
    labels = np.zeros((7, 6, 60, 80), np.uint32)
    for t in range(1, 7):
        corners = [(8, 8 + t), *[(45, 60 - t)] * (t != 3)]
        corners += [(30, 25)] if t < 4 else [(24, 25), (36, 25)]
        for number, (y, x) in enumerate(corners):
            labels[t, 2:4, y : y + 5, x : x + 5] = 70_000 + (number + t) % 4
    tifffile.imwrite("stack.tif", labels, photometric="minisblack")
    return labels


@pytest.mark.parametrize("method", ["default", "paper"])
def test_rows_come_back_in_order_with_their_true_parents(cli, cells, method):
    summary = cli.json(
        "track", "cells.csv", "-o", "o.csv", "--method", method, "--truth", "truth.csv"
    )
    given, tracked = pd.read_csv("cells.csv"), pd.read_csv("o.csv")
    pd.testing.assert_frame_equal(tracked[given.columns], given)
    assert tracked.parent.tolist() == cells.parent[given.id].tolist()
    assert summary["evaluation"]["link_f1"] == summary["evaluation"]["division_f1"] == 1


@pytest.mark.parametrize(
    "names",
    [
        ["ID", "FRAME", "POSITION_Z", "POSITION_Y", "POSITION_X"],
        ["id", "Time (s)", "Z [µm]", "Y [µm]", "X [µm]"],
        ["node_id", "frame", "centroid-0", "centroid-1", "centroid-2"],
    ],
)
def test_usual_column_names(cli, cells, names):
    cells.iloc[:, :5].set_axis(names, axis=1).to_csv("other.csv", index=False)
    assert cli.json("track", "other.csv", "-o", "o.csv", "--no-report")["columns"] == names[1:]
    assert pd.read_csv("o.csv").parent.tolist() == cells.parent.tolist()


def test_text_and_columns_of_the_same_name_are_kept(cli, folder):
    rows = "id,t,y,x,image,well,confidence\n007,0,1,1,a b,01,0.5\n008,1,1,2,=1+1,02,0.7\n"
    (folder / "in.csv").write_text(rows)
    cli("track", "in.csv", "-o", "o.csv", "--no-report")
    tracked = pd.read_csv("o.csv", dtype=str)
    wanted = ["008", "'=1+1", "02", "0.7", "007"]
    assert tracked.loc[1, ["id", "image", "well", "input_confidence", "parent"]].tolist() == wanted


def test_one_frame_without_ids(cli, folder):
    (folder / "in.csv").write_text("t,y,x\n3,1,1\n3,1,1\n")
    assert cli.json("track", "in.csv", "-o", "o.csv")["spurious"] == 0
    assert pd.read_csv("o.csv")[["id", "parent", "track"]].values.tolist() == [
        [0, -1, 1],
        [1, -1, 2],
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "empty"),
        ("id,t,y\n1,0,1\n", [], "no column 'x'"),
        ("id,t,y,x\n1,0,1,1\n1,1,1,1\n", [], "row 3, column 'id'"),
        ("id,t,y,x\n1,0,1,1\nTotal,0,1,1\n", [], "sums up the others"),
        ("id,t,y,x\n-1,0,1,1\n", [], "stands for no parent"),
        ("id,t,y,x\n1,0,1,1\n2,1,,1\n", [], "row 3, column 'y'"),
        ("t,z,y,x\n0,1,1,1\n", ["--spacing", 1, 1], "Z Y X"),
        ("t,y,x\n0,1,1\n", ["--spacing", 0, 1], "'--spacing': 0.0 is not in the range"),
        ("t,y,x\n0,1,1\n", ["--split", 5], "goes only with"),
        ("t,y,x\n0,1,1\n", ["--cost", "speed"], "motion"),
        ("id,t,y,x,parent\n1,0,1,1,9\n", ["--truth", "in.csv"], "no row has this id"),
        ("id,t,y,x,parent\n1,0,1,1,1\n", ["--truth", "in.csv"], "not in an earlier frame"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(cli, folder, text, options, message):
    (folder / "in.csv").write_text(text)
    assert message in cli.error("track", "in.csv", "-o", "o.csv", *options)
    assert [file.name for file in folder.iterdir()] == ["in.csv"]


def test_a_stack_a_folder_and_nifti_give_the_same_table(cli, stack, folder):
    (folder / "frames").mkdir()
    for t, frame in enumerate(stack):
        write_image(Image(frame), folder / "frames" / f"t{2 * t}_labels.tif")
    write_image(Image(stack.T, np.diag([0.5, 0.5, 2, 1])), folder / "stack.nii")
    sizes = {"axes": "TZYX", "PhysicalSizeZ": 2, "PhysicalSizeY": 0.5, "PhysicalSizeX": 0.5}
    tifffile.imwrite("stack.ome.tif", stack, metadata=sizes)
    cli("track", "stack.ome.tif", "-o", "ome.csv", "--no-report")
    for name in ("stack.tif", "frames"):
        cli("track", "--spacing", 2, 0.5, 0.5, name, "-o", f"{name}.csv", "--no-report")
    summary = cli.json("track", "stack.nii", "-o", "o.csv", "--no-report")
    assert (summary["tracks"], summary["divisions"]) == (5, 1)
    tracked = pd.read_csv("o.csv")
    for name in ("stack.tif", "frames", "ome"):
        assert tracked.equals(pd.read_csv(f"{name}.csv"))
    first = tracked.query("t == 1 and label == 70001").iloc[0]
    assert first[["z", "y", "x", "volume"]].tolist() == [5, 5, 5.5, 25]


def test_masks_are_split_into_cells_and_gray_images_refused(cli, stack):
    tifffile.imwrite("mask.tif", np.uint8(stack.any(axis=1)) * 255)
    assert cli.json("track", "mask.tif", "-o", "o.csv", "--no-report")["detections"] == 20
    tifffile.imwrite("gray.tif", stack[:, 2] / 7e5)
    assert "whole numbers" in cli.error("track", "gray.tif", "-o", "gray.csv")


@pytest.mark.parametrize("source", ["stack.tif", "cells.csv"])
def test_challenge_masks_hold_each_track_in_just_its_frames(cli, stack, cells, folder, source):
    summary = cli.json("track", source, "-o", "res")
    tracks = np.loadtxt("res/res_track.txt", int)
    masks = tifffile.imread(sorted((folder / "res").glob("mask*.tif")))
    for t, mask in enumerate(masks):
        alive = tracks[(tracks[:, 1] <= t) & (t <= tracks[:, 2]), 0]
        assert np.unique(mask)[1:].tolist() == alive.tolist()
    assert (tracks[:, 2] - tracks[:, 1] + 1).sum() == summary["detections"]
    assert all(tracks[mother - 1, 2] < start for _, start, _, mother in tracks if mother)
    assert source != "stack.tif" or np.array_equal(masks > 0, stack > 0)


def test_geff_newick_and_napari_hold_the_true_lineage(cli, cells):
    for name in ("o.geff", "o.nwk", "o.npz"):
        cli("track", "cells.csv", "-o", name, "--no-report")
    geff.validate_structure("o.geff")
    graph = geff.read("o.geff", backend="networkx")[0]
    assert set(graph.edges) == set(
        cells[cells.parent >= 0][["parent", "id"]].itertuples(False, None)
    )
    assert graph.nodes[5]["x"] == pytest.approx(cells.x[5])
    trees, survivors = newick.read("o.nwk"), (cells.t == 9).sum()
    assert (len(trees), sum(len(tree.get_leaves()) for tree in trees)) == (20, survivors)
    assert sum(node.length for tree in trees for node in tree.walk()) == len(graph.edges)
    arrays = np.load("o.npz")
    assert arrays["data"].shape == (len(cells), 5)
    assert len(arrays["graph"]) == 2 * (survivors - 20) > 0


def test_choosing_a_cell_shows_its_ancestors_and_progeny(cli, stack, browser):
    cli("track", "stack.tif", "-o", "o.csv")
    mother = pd.read_csv("o.csv").query("t == 3 and y == 32").id.item()
    page = open_offline(browser, "o.html")
    page.fill("#lineage-time", "2")
    assert page.inner_text("#lineage-now") == "t = 3"
    side = page.locator("#lineage-space").bounding_box()["width"]
    page.click("#lineage-space", position={"x": side * 27.5 / 80, "y": side * 42.5 / 80})
    status = page.inner_text("#lineage-status")
    assert status.startswith(f"Cell {mother}:")
    assert "2 detections before it and 6 after" in status


def test_a_gray_image_of_whole_numbers_is_not_taken_for_labels(cli, folder):
    write_image(Image(np.random.default_rng(0).poisson(90, (3, 40, 40))), folder / "raw.tif")
    assert "Segment it first" in cli.error("track", "raw.tif", "-o", "o.csv")
