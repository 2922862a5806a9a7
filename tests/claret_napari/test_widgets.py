import shlex
import shutil
import threading

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from claret.io import open_image
from claret.runtime import check_abort
from claret_nuclei import evaluate
from claret_tracking import simulate

PIXEL = 0.5


@pytest.fixture
def folder(movie, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(movie[0], tmp_path / "work"))
    return tmp_path / "work"


def paint(user, truth):
    user.viewer.reset_view()
    user.press("Paint object")
    for center in ndimage.center_of_mass(truth > 0, truth, np.unique(truth)[1:5]):
        user.stroke(PIXEL * (np.array(center) - 2), PIXEL * (np.array(center) + 2), wait=False)
    user.press("Paint background")
    distance = ndimage.distance_transform_edt(truth == 0)
    near = np.argwhere((distance > 4) & (distance < 9))
    for point in near[:: len(near) // 8]:
        user.stroke(PIXEL * point, PIXEL * (point + 1), wait=False)
    user.wait()


def dice(one, other):
    return 2 * (one & other).sum() / (one.sum() + other.sum())


def run_shown_command(cli, status):
    cli(*shlex.split(status.splitlines()[-1])[1:], "--no-report")


@pytest.mark.filterwarnings("ignore:<tifffile")
def test_a_painted_model_gives_the_same_labels_on_the_command_line(user, cli, movie, folder):
    truth, layers = movie[2], user.viewer.layers
    user.drop("movie.tif", "napari")
    user.open_widget("Segment nuclei")
    assert tuple(layers["movie"].scale) == (1, PIXEL, PIXEL)
    assert "Paint some objects" in user.press("Segment")
    user.viewer.dims.set_point(0, 1)
    paint(user, truth[1])
    assert dice(layers["prediction"].data[0] > 0.5, truth[1] > 0) > 0.75
    user.viewer.dims.set_point(0, 3)
    user.wait()
    assert tuple(layers["prediction"].translate) == (3, 0, 0)
    assert dice(layers["prediction"].data[0] > 0.5, truth[3] > 0) > 0.75

    layers["scribbles"].save("marks.tif")
    assert np.array_equal(open_image("marks.tif").values, layers["scribbles"].data)
    user.press("Segment")
    run_shown_command(cli, user.press("Save model…", folder / "model"))
    labels = np.asarray(layers["movie nuclei"].data)
    assert np.array_equal(labels, open_image("nuclei/movie_labels.tif").read("tyx"))
    assert evaluate(labels[0], truth[0]).f1_iou50 > 0.9


def test_the_prediction_follows_the_view_and_undo(user, movie):
    user.viewer.add_image(movie[1][0], scale=(PIXEL, PIXEL))
    widget, layers = user.open_widget("Segment nuclei"), user.viewer.layers
    paint(user, movie[2][0])
    whole = layers["prediction"].data
    user.viewer.scene.camera.zoom *= 3
    user.wait()
    user.wait()
    part, corner = layers["prediction"].data, layers["prediction"].translate / PIXEL
    box = [slice(round(at), round(at) + n) for at, n in zip(corner, part.shape, strict=True)]
    assert part.size < whole.size / 3 and np.allclose(part, whole[*box], atol=0.1)
    assert np.allclose(layers["uncertainty"].data, 255 * (1 - abs(2 * part - 1)), atol=1)
    while (np.asarray(layers["scribbles"].data) == 1).any():
        layers["scribbles"].undo()
    user.wait()
    assert "Paint a few" in widget.previews.status.text() and not layers["prediction"].data.any()


def test_corrected_labels_are_measured_and_tracked(user, cli, movie, folder):
    user.drop("movie.tif")
    user.open_widget("Segment nuclei")
    assert "nuclei in 4 frames" in user.press("Find nuclei")
    layer = user.viewer.layers["movie nuclei"]
    assert evaluate(layer.data[2], movie[2][2]).f1_iou50 > 0.9
    layer.fill((2, *np.argwhere(layer.data[2] == 1)[0]), 0)
    labels = np.asarray(layer.data)
    user.press("Measure and save…", folder / "measured")
    objects = pd.read_csv("measured/objects.csv").query("t == 2")
    assert objects.label.tolist() == np.unique(labels[2])[1:].tolist() and objects.label.min() == 2
    assert np.allclose(objects.volume, np.bincount(labels[2].ravel())[2:] * PIXEL**2)
    assert "exists already" in user.press("Measure and save…", folder / "measured")

    widget = user.open_widget("Track cells")
    user.press("Track")
    assert (widget.cells.frame == 2).sum() == len(objects)
    run_shown_command(cli, user.press("Save…", folder / "tracks.csv"))
    user.clear()
    image, saved, _ = user.drop("tracks.csv")
    assert np.array_equal(image.data, movie[1]) and np.array_equal(saved.data, labels)


@pytest.fixture
def tracked(user, cli, folder):
    """The widget, with cells in 3D whose ids are not their rows."""
    cells = simulate(25, 6, step=5, division=0.05).detections
    table = pd.DataFrame(cells.positions, columns=[*"zyx"]).assign(t=cells.t.astype(int))
    table.assign(id=1000 - table.index).to_csv("cells.csv", index=False)
    cli("track", "cells.csv", "-o", "tracks.csv", "--no-report")
    widget = user.open_widget("Track cells")
    user.drop("tracks.csv")
    user.wait()
    return widget


def test_a_cell_that_is_chosen_in_one_view_is_shown_in_the_other(user, tracked):
    cells, dims = tracked.cells, user.viewer.dims
    user.click_tree(cell := np.flatnonzero(cells.frame == 4)[3])
    assert dims.point[0] == 4 and abs(dims.point[1] - cells.positions[cell, 0]) <= 0.5
    assert np.allclose(user.viewer.scene.camera.center[1:], cells.positions[cell, 1:])
    other = np.flatnonzero(cells.frame == 2)[5]
    dims.set_point([0, 1], [2, cells.positions[other, 0]])
    user.viewer.reset_view()
    user.click(cells.positions[other])
    assert tracked.tree.drawing.chosen == other
    assert f"Cell {1000 - other} " in tracked.link.title.text()
    dims.ndisplay = 3
    user.viewer.reset_view()
    user.click(cells.positions[another := np.flatnonzero(cells.frame == 2)[7]])
    assert tracked.tree.drawing.chosen == another
    user.viewer.window.remove_dock_widget(tracked)
    user.widget = None
    assert not len(user.viewer.layers["cells"].data)


def test_a_corrected_link_survives_saving_and_solving_again(user, tracked, cli, folder):
    from tests.claret_napari.user import SHIFT

    before = tracked.cells
    user.press("Next doubtful link")
    assert tracked.markers.child == before.lineage.confidence.argmin()
    pinned, cut = np.flatnonzero((before.frame == 3) & before.lineage.continues)[:2]
    user.click_tree(pinned)
    user.press("Flip")
    assert user.viewer.dims.point[0] == 2
    parent = next(row for row in tracked.link.rows[1:] if row != before.lineage.parent[cut])
    user.viewer.dims.set_point(1, before.positions[parent, 0])
    user.viewer.reset_view()
    user.click(before.positions[parent], SHIFT)
    user.press("Pin")
    user.click_tree(cut)
    user.press("Pin")
    user.press("Undo")
    assert "corrections: 2. Solve" in user.press("Forbid")
    user.press("Solve")
    solved = tracked.cells.lineage.parent
    assert solved[pinned] == parent and solved[cut] != before.lineage.parent[cut]

    (folder / "other_corrections.csv").write_text("mine")
    assert "is no part of other.csv" in user.press("Save…", folder / "other.csv")
    run_shown_command(cli, user.press("Save…", folder / "tracks.csv"))
    expected = np.where(solved < 0, -1, 1000 - solved)
    assert np.array_equal(pd.read_csv("again.csv").parent, expected)
    user.remove_layers()
    user.drop("tracks.csv")
    assert "Links changed: 0" in user.press("Solve")
    assert np.array_equal(tracked.cells.lineage.parent, solved)


def test_a_plain_stack_can_be_called_a_movie(user, cli, movie, folder):
    np.save("plain.npy", movie[1][:2])
    [layer], form = user.drop("plain.npy"), user.open_widget("Segment nuclei").form
    form.axes.setCurrentText("t, y, x")
    form.axes.activated.emit(1)
    for box in form.sizes[1:]:
        box.setValue(0.25)
    assert tuple(layer.scale) == (1, 0.25, 0.25)
    assert "in 2 frames" in user.press("Find nuclei")
    run_shown_command(cli, form.command())
    assert np.array_equal(
        user.viewer.layers[-1].data, open_image("nuclei/plain_labels.tif").read("tyx")
    )


def test_work_runs_beside_the_interface_and_can_be_cancelled(user):
    widget, results = user.open_widget("Segment nuclei"), []
    assert user.press("Find nuclei") == "Open an image first"

    def endless():
        while not threading.Event().wait(0.01):
            check_abort()

    widget.runner.start("Working", endless, results.append)
    assert widget.runner.bar.isVisible() and not widget.form.isEnabled()
    assert user.press("Cancel") == "Cancelled" and not results and widget.form.isEnabled()


def test_the_caption_names_the_image_of_a_plate(user, folder):
    for well in ("A01", "A02"):
        (folder / "plate" / well).mkdir(parents=True)
        shutil.copy("movie.tif", folder / "plate" / well)
    [layer] = user.drop("plate")
    user.viewer.dims.set_point(0, 1)
    assert layer.ndim == 4 and user.viewer.canvas.overlays.text.text == "A02/movie"
