"""Lineages for other programs: napari, Newick, GEFF and the Cell Tracking Challenge."""

import math
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import import_extra
from claret.io import Image, write_image
from claret.runtime import check_abort
from claret_tracking.io.label_images import LabelSeries
from claret_tracking.lineage import Lineage

MOST_MARKER_VOXELS = 2**34


def napari_tracks(lineage: Lineage) -> tuple[Array, dict[int, list[int]]]:
    """A `lineage` as `data` (track, t, [z,] y, x) and `graph` for napari's ``add_tracks``."""
    cells = lineage.detections
    data = np.column_stack([lineage.track, cells.t, cells.positions])
    mothers = lineage.mothers(lineage.track).tolist()
    graph = {track: [mother] for track, mother in enumerate(mothers, 1) if mother}
    return data[np.lexsort([cells.t, lineage.track])], graph


def write_napari(lineage: Lineage, path: Path) -> None:
    """An ``.npz`` file with `data`, and with `graph` as rows of a track and its mother."""
    data, graph = napari_tracks(lineage)
    pairs = np.array([(track, *mother) for track, mother in graph.items()], int).reshape(-1, 2)
    with path.open("wb") as file:
        np.savez_compressed(file, data=data, graph=pairs)


def newick(lineage: Lineage) -> str:
    """A `lineage` with one tree a line. Nodes are tracks, and branch lengths are lifetimes."""
    t, mothers = lineage.detections.t, lineage.mothers(lineage.track)
    first, last = lineage.spans(lineage.track)
    lived = t[last] - t[np.where(mothers > 0, lineage.parent[first], first)]
    below: dict[int, list[str]] = {}
    for track in range(len(mothers), 0, -1):  # daughters have higher numbers than their mother
        daughters = ",".join(reversed(below.pop(track, [])))
        node = f"{f'({daughters})' if daughters else ''}track{track}:{lived[track - 1]:.10g}"
        below.setdefault(int(mothers[track - 1]), []).append(node)
    return "\n".join(f"{tree};" for tree in reversed(below.get(0, [])))


def write_geff(lineage: Lineage, path: Path, ids: Array | None = None) -> None:
    """Write a `lineage` to `path` as a GEFF graph.

    Its nodes are the `ids` if those are whole numbers from 0, and otherwise the rows.
    """
    geff, arrays = import_extra("geff", "geff"), import_extra("geff.core_io", "geff")
    cells, child = lineage.detections, np.flatnonzero(lineage.parent >= 0)
    axes = dict(zip("zyx"[-cells.positions.shape[1] :], cells.positions.T, strict=True))
    columns = {"t": cells.t, **axes, "track": lineage.track, "tree": lineage.tree}
    nodes = np.arange(len(cells), dtype=np.uint64)
    if ids is not None and ids.dtype.kind == "i" and (ids >= 0).all():
        nodes = ids.astype(np.uint64)
    elif ids is not None:
        columns["input_id"] = ids
    sure = {} if lineage.confidence is None else {"confidence": lineage.confidence[child]}
    metadata = geff.GeffMetadata(
        directed=True,
        axes=[{"name": "t", "type": "time"}, *({"name": name, "type": "space"} for name in axes)],
        node_props_metadata={},
        edge_props_metadata={},
        track_node_props={"tracklet": "track", "lineage": "tree"},
    )
    on_nodes, on_edges = (
        {name: {"values": values, "missing": None} for name, values in each.items()}
        for each in (columns, sure)
    )
    edges = nodes[np.column_stack([lineage.parent[child], child])]
    arrays.write_arrays(path, nodes, on_nodes, edges, on_edges, metadata)


def write_ctc(
    lineage: Lineage,
    folder: Path,
    images: LabelSeries | None = None,
    spacing: tuple[float, ...] | float = 1,
) -> None:
    """Write the Cell Tracking Challenge's format, in which a gap starts a new track.

    Args:
        lineage: What to write.
        folder: Gets ``res_track.txt`` and a mask per frame.
        images: Those whose `measure` gave the detections. Without them each cell is one voxel.
        spacing: By which positions are divided to give that voxel.
    """
    cells = lineage.detections
    frame = cells.frame_numbers()
    tracks = lineage.chains(lineage.continues & (frame - frame[lineage.parent] == 1))
    first, last = lineage.spans(tracks)
    table = np.column_stack([tracks[first], frame[first], frame[last], lineage.mothers(tracks)])
    tracks = tracks.astype(np.uint16 if tracks.max() < 2**16 else np.uint32)
    count = len(images) if images else int(frame.max()) + 1
    voxels = np.rint(cells.positions / spacing).astype(int)
    shape = () if images else _marker_shape(voxels, frame, count)
    folder.mkdir(parents=True, exist_ok=True)
    np.savetxt(folder / "res_track.txt", table, fmt="%d")
    for t in range(count):
        check_abort()
        here = frame == t
        if images:
            labels = images.frame(t)
            mask, inside = np.zeros(labels.shape, tracks.dtype), labels != 0
            mask[inside] = tracks[here][np.unique(labels[inside], return_inverse=True)[1]]
        else:
            mask = _markers(shape, voxels[here], tracks[here])
        painted = Image(mask)
        if images:
            painted = attrs.evolve(images.image, source=mask, axes=images.image.space, times_s=None)
        write_image(painted, folder / f"mask{t:0{max(3, len(str(count)))}}.tif")


def _marker_shape(voxels: Array, frame: Array, count: int) -> tuple[int, ...]:
    """Room for every position, and along x for cells that share a voxel."""
    advice = "Track the label images, or write another format"
    if voxels.min() < 0:
        raise InputError(f"Masks cannot hold negative positions. {advice}")
    shape = (voxels.max(axis=0) + 1).tolist()
    shared = np.ones(len(frame), bool)
    shared[np.unique(np.column_stack([frame, voxels]), axis=0, return_index=True)[1]] = False
    shape[-1] += int(np.bincount(frame, shared).max())
    if math.prod(shape) * count > MOST_MARKER_VOXELS or count > 10_000:
        raise InputError(f"{count} masks of the shape {tuple(shape)} are too much. {advice}")
    return tuple(shape)


def _markers(shape: tuple[int, ...], voxels: Array, tracks: Array) -> Array:
    """A cell whose voxel is taken gets the next free one along x."""
    mask = np.zeros(shape, tracks.dtype)
    wanted = np.ravel_multi_index(tuple(voxels.T), shape)
    order, rank = np.argsort(wanted, kind="stable"), np.arange(len(wanted))
    mask.flat[np.maximum.accumulate(wanted[order] - rank) + rank] = tracks[order]
    return mask
