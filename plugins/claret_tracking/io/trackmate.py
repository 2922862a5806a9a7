"""TrackMate's XML: its spots and edges in, and a lineage out."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from claret import Array, InputError
from claret.errors import reading
from claret_tracking.lineage import Lineage
from claret_tracking.movie import ball_volume

_DECLARED = {
    "SpotFeatures": {
        **dict.fromkeys(["POSITION_X", "POSITION_Y", "POSITION_Z"], "POSITION"),
        **{"POSITION_T": "TIME", "RADIUS": "LENGTH", "QUALITY": "QUALITY"},
        **dict.fromkeys(["FRAME", "VISIBILITY"], "NONE"),
    },
    "EdgeFeatures": {"SPOT_SOURCE_ID": "NONE", "SPOT_TARGET_ID": "NONE", "LINK_COST": "COST"},
    "TrackFeatures": dict.fromkeys(["TRACK_ID", "TRACK_INDEX"], "NONE"),
}
"""Each feature's dimension. Those without one are whole numbers."""


def read_trackmate(path: Path) -> pd.DataFrame:
    """A row per visible spot with its features as text, and a `parent` from the edges."""
    with reading(path, "TrackMate's XML"):
        root = ElementTree.parse(path).getroot()
        spots = [
            s.attrib for s in root.iterfind("Model/AllSpots//Spot") if s.get("VISIBILITY") != "0"
        ]
        if not spots:
            raise InputError(f"{path}: it holds no spots of TrackMate")
        frames, parents = {spot["ID"]: float(spot["FRAME"]) for spot in spots}, {}
        for edge in root.iterfind("Model/AllTracks/Track/Edge"):
            ends = [edge.attrib["SPOT_SOURCE_ID"], edge.attrib["SPOT_TARGET_ID"]]
            if frames.keys() >= set(ends):
                parent, child = sorted(ends, key=frames.__getitem__)
                parents[child] = parent
    return pd.DataFrame([spot | {"parent": parents.get(spot["ID"], "-1")} for spot in spots])


def write_trackmate(
    lineage: Lineage,
    path: Path | str,
    ids: Array | None = None,
    seconds: Array | None = None,
    unit: str = "pixel",
) -> None:
    """Write a file that Fiji's "Load a TrackMate file" opens. Each family is one of its tracks.

    Args:
        lineage: Its sizes give the spots' radii.
        path: Ends in ``.xml``.
        ids: The spots' names; also their IDs, if they are whole numbers from 0.
        seconds: Each detection's time, if that is known.
        unit: Of the positions.
    """
    cells, names = lineage.detections, np.arange(len(lineage.parent)) if ids is None else ids
    fits = names.dtype.kind == "i" and 0 <= names.min() <= names.max() < 2**31
    numbers, frames = (names if fits else np.arange(len(names))).tolist(), cells.frame_numbers()
    zyx = np.pad(cells.positions, [(0, 0), (3 - cells.positions.shape[1], 0)])
    times, radii = frames if seconds is None else seconds, _radii(lineage)

    root = ElementTree.Element("TrackMate", version="7.0.0")
    model = _add(root, "Model", spatialunits=unit, timeunits="frame" if seconds is None else "sec")
    declarations = _add(model, "FeatureDeclarations")
    for kind, features in _DECLARED.items():
        group = _add(declarations, kind)
        for name, dimension in features.items():
            about = {"dimension": dimension, "isint": str(dimension == "NONE").lower()}
            _add(group, "Feature", feature=name, name=name, shortname=name, **about)
    spots = _add(model, "AllSpots", nspots=len(cells))
    in_frame = {frame: _add(spots, "SpotsInFrame", frame=frame) for frame in np.unique(frames)}
    for row, number in enumerate(numbers):
        place = {
            f"POSITION_{axis}": at for axis, at in zip("ZYXT", [*zyx[row], times[row]], strict=True)
        }
        fixed = {"FRAME": frames[row], "RADIUS": radii[row], "QUALITY": 1, "VISIBILITY": 1}
        _add(in_frame[frames[row]], "Spot", ID=number, name=names[row], **place, **fixed)
    tracks, shown = _add(model, "AllTracks"), _add(model, "FilteredTracks")
    family, children, of_family = lineage.tree, np.flatnonzero(lineage.parent >= 0), {}
    for index, tree in enumerate(np.unique(family[children])):
        of_family[tree] = _add(
            tracks, "Track", name=f"Track_{tree}", TRACK_ID=tree, TRACK_INDEX=index
        )
        _add(shown, "TrackID", TRACK_ID=tree)
    for row in children.tolist():
        ends = {"SPOT_SOURCE_ID": numbers[lineage.parent[row]], "SPOT_TARGET_ID": numbers[row]}
        doubt = 0 if lineage.confidence is None else round(1 - lineage.confidence[row], 4)
        _add(of_family[family[row]], "Edge", **ends, LINK_COST=doubt)
    depth, height, width = np.ceil(zyx.max(axis=0).clip(0) + 1).astype(int)
    size = {"width": width, "height": height, "nslices": depth, "nframes": frames.max() + 1}
    voxel = dict.fromkeys(["pixelwidth", "pixelheight", "voxeldepth", "timeinterval"], 1)
    _add(_add(root, "Settings"), "ImageData", filename="", folder="", **size, **voxel)
    _add(root, "GUIState", state="ConfigureViews")
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _add(parent: ElementTree.Element, tag: str, /, **values: object) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {key: str(value) for key, value in values.items()})


def _radii(lineage: Lineage) -> Array:
    """Of a ball or disk of the detection's size; where that is not known, the others' or 1."""
    cells = lineage.detections
    features = {name.lower(): values for name, values in cells.features.items()}
    size = features.get("volume", features.get("area", np.full(len(cells), np.nan))).clip(0)
    axes = cells.positions.shape[1]
    radii = features.get("radius", (size / ball_volume(axes)) ** (1 / axes))
    known = radii > 0
    return np.where(known, radii, np.median(radii[known]) if known.any() else 1)
