"""2D cells in culture, users' corrections, tables per track, and TrackMate's files."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

import claret
from claret_tracking import (
    Corrections,
    Detections,
    DetectionTable,
    Lineage,
    Tracker,
    measure_tracks,
    read_corrections,
    simulate,
    write_corrections,
)
from tests.claret_tracking.references import as_table, crawling_errors

TRUTH = simulate(cells=25, frames=8, seed=4)
CELLS = TRUTH.detections
LINKED = np.flatnonzero(TRUTH.continues)


@pytest.mark.parametrize(
    ("name", "laptrack"), [("c2c12_sparse5", 775), ("migration_sparse5", 1705)]
)
def test_real_cells_have_fewer_errors_than_with_tuned_laptrack(real_data, name, laptrack):
    assert crawling_errors(real_data, name, Tracker().track) < laptrack


def test_objects_that_do_not_divide_never_do():
    assert len(TRUTH.divisions) and Tracker(divisions=False).track(CELLS).children.max() == 1


@settings(max_examples=10)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from(LINKED), st.integers(0, 999)), max_size=2))
def test_corrections_are_obeyed_and_leave_the_rest_alone(edits):
    corrections = Corrections()
    for pins, child, pick in edits:
        earlier = np.flatnonzero(CELLS.t < CELLS.t[child])
        link = (earlier[pick % len(earlier)] if pins else TRUTH.parent[child]), child
        corrections = corrections.pin(*link) if pins else corrections.forbid(*link)
    found = Tracker().track(CELLS, corrections)
    assert (found.parent[corrections.pinned[:, 1]] == corrections.pinned[:, 0]).all()
    assert (found.parent[corrections.forbidden[:, 1]] != corrections.forbidden[:, 0]).all()
    assert found.children.max() <= 2 and np.mean(found.parent == TRUTH.parent) > 0.93


def test_one_pin_uncrosses_both_cells():
    t, lane = np.repeat(np.arange(8), 2), np.tile([-1.0, 1], 8)
    cells = Detections(t, np.column_stack([3.0 * t, lane * (np.abs(t - 3.5) - 0.3)]))
    bounced = Tracker().track(cells).parent[8:10]
    assert Tracker().track(cells, Corrections([(bounced[1], 8)])).parent[9] == bounced[0]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("0,999999,pin", "no detection has the id 999999"),
        ("0,1,weld", "neither pin nor forbid"),
        ("{child},{parent},pin", "not in an earlier frame"),
        ("{parent},{child},pin\n{parent},{child},Forbid", "both pinned and forbidden"),
    ],
)
def test_corrections_that_cannot_be_meant(tmp_path, rows, cause):
    text = rows.format(parent=TRUTH.parent[LINKED[0]], child=LINKED[0])
    (tmp_path / "c.csv").write_text(f"parent,child,action\n{text}\n")
    with pytest.raises(claret.InputError, match=cause):
        read_corrections(tmp_path / "c.csv", DetectionTable.read(as_table(TRUTH)))


def test_saved_corrections_reach_the_command(cli, tmp_path):
    rows = (
        as_table(TRUTH).drop(columns="parent").assign(id=lambda table: "c" + table.id.astype(str))
    )
    rows.to_csv(cells := tmp_path / "cells.csv", index=False)
    first, second = LINKED[:2]
    edits = Corrections().forbid(TRUTH.parent[first], first).pin(-1, second)
    write_corrections(edits, DetectionTable.read(cells), saved := tmp_path / "edits.csv")
    cli("track", cells, "-o", tmp_path / "out.csv", "--corrections", saved, "--no-report")
    parent = pd.read_csv(tmp_path / "out.csv").parent
    assert parent[first] != f"c{TRUTH.parent[first]}" and parent[second] == "-1"


def test_a_mother_and_her_daughters_by_hand():
    t, positions = [0, 1, 2, 3, 3, 4], [(0, 0), (3, 4), (6, 0), (7, 1), (7, -1), (7, 3)]
    cells = Detections(t, positions, {"glow": [1, 2, 3, 5, np.nan, 5]})
    table = measure_tracks(Lineage(cells, [-1, 0, 1, 2, 2, 3]), 60 * cells.t)
    assert table.mother.tolist() == [0, 1, 1] and table.lifetime_s.tolist() == [120, 120, 60]
    mother = table.iloc[0]
    assert (mother.path_length, mother.straightness, mother.divides) == (10, 0.6, True)
    assert (mother.speed_per_s, mother.glow_slope_per_s) == pytest.approx((10 / 120, 1 / 60))


def test_label_images_give_real_time_and_every_channel(cli, tmp_path):
    t, y, x = np.ogrid[:4, :30, :40]
    labels = (np.hypot(y - 15, x - 10 - 2 * t) < 4).astype("u1")
    about = {"unit": "um", "finterval": 5, "tunit": "min"}
    tifffile.imwrite(
        tmp_path / "l.tif", labels, imagej=True, resolution=(2, 2), metadata=about | {"axes": "TYX"}
    )
    raw = np.stack([7 * labels, 10 * t * labels], 1).astype("u2")
    tifffile.imwrite(tmp_path / "r.tif", raw, imagej=True, metadata={"axes": "TCYX"})
    words = "--image", tmp_path / "r.tif", "--per-track", tmp_path / "t.csv", "--no-report"
    cli("track", tmp_path / "l.tif", "-o", tmp_path / "out.csv", *words)
    (track,) = pd.read_csv(tmp_path / "t.csv").itertuples()
    assert (track.lifetime_s, track.speed_per_s) == pytest.approx((900, 1 / 300))
    assert (track.intensity_mean_c0_mean, track.intensity_mean_c1_slope_per_s) == pytest.approx(
        (7, 1 / 30)
    )


def test_trackmates_xml_goes_out_and_comes_back(cli, tmp_path):
    as_table(TRUTH).to_csv(tmp_path / "cells.csv", index=False)
    cli(
        "track",
        tmp_path / "cells.csv",
        "-o",
        tmp_path / "out.xml",
        "--frame-time",
        30,
        "--no-report",
    )
    back = DetectionTable.read_lineage(tmp_path / "out.xml")
    order = DetectionTable.read(tmp_path / "out.xml").ids
    assert back.detections.positions == pytest.approx(CELLS.positions[order])
    assert np.array_equal(np.append(order, -1)[back.parent], Tracker().track(CELLS).parent[order])
    spot = ElementTree.parse(tmp_path / "out.xml").findall(".//Spot")[-1]
    assert float(spot.get("POSITION_T")) == 30 * int(spot.get("FRAME"))


def test_a_real_trackmate_file_is_tracked_as_trackmate_did(cli, real_data, tmp_path):
    path = real_data / "lineages/exports/trackmate_celegans.xml"
    assert DetectionTable.read_lineage(path).counts()["links"] == 83
    found = cli.json("track", path, "--truth", path, "-o", tmp_path / "out.csv", "--no-report")
    assert found["detections"] == 87 and found["evaluation"]["link_f1"] > 0.9


def test_the_wells_of_a_plate_are_not_tracked_into_each_other():
    wells = pd.concat([as_table(TRUTH).assign(image=well) for well in ("A01", "B01")])
    with pytest.raises(claret.InputError, match="several images at one time: A01, B01"):
        DetectionTable.read(wells.drop(columns="id"))
