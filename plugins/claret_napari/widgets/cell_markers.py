"""Rings on the cells of the frame that is shown, which the mouse can pick."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from claret import Array
from claret_napari.series import placement
from claret_napari.tracked_cells import TrackedCells
from claret_napari.widgets.lineage_tree import CHOSEN, DOUBTFUL

PARENT = "#4dd2ff"
_RINGS = "claret cells"
"""The key in the layer's metadata."""
_OTHER = "#d0d6e0"
_RING = 0.7
"""The diameter, as a share of the usual distance to the nearest neighbor."""


class CellMarkers:
    """The layer holds one frame, so that it is quick however long the movie is."""

    def __init__(self, viewer: Any, cells: TrackedCells) -> None:
        self._viewer, self.cells = viewer, cells
        self.child: int | None = None
        self.parent = -1
        self._rows, self._places = np.empty(0, int), np.empty((0, len(cells.voxel)))
        crowded = cells.positions[cells.frame == np.bincount(cells.frame).argmax()]
        gaps = KDTree(crowded).query(crowded, 2)[0][:, 1]
        usual = np.median(gaps) if len(crowded) > 1 else 0
        self._diameter = float(_RING * usual) or 10 * cells.voxel[-1]
        self._layer = self._rings()

    def _rings(self) -> Any:
        """An earlier layer is used again, since removing one can crash napari's canvas."""
        keywords = placement([], self.cells.voxel.tolist(), self.cells.unit)
        for layer in self._viewer.layers:
            if _RINGS in layer.metadata and layer.ndim == len(self.cells.voxel):
                if tuple(layer.scale) != keywords["scale"]:
                    layer.scale = keywords["scale"]
                layer.units = keywords["units"]
                return layer
        return self._viewer.add_points(
            ndim=len(self.cells.voxel),
            name="cells",
            face_color="transparent",
            blending="translucent_no_depth",
            metadata={_RINGS: True},
            **keywords,
        )

    def clear(self) -> None:
        self._layer.data = self._places[:0]

    @property
    def frame(self) -> int:
        return round(float(self._viewer.dims.point[self._time_axis]))

    @property
    def _time_axis(self) -> int:
        return int(self._viewer.dims.ndim - len(self.cells.voxel) - 1)

    def go_to(self, cell: int, center: bool = True) -> None:
        """Show its frame and slice, and put it in the middle."""
        if self._layer not in self._viewer.layers:
            self._layer = self._rings()
        dims, place = self._viewer.dims, [self.cells.frame[cell], *self.cells.positions[cell]]
        dims.set_point(range(self._time_axis, dims.ndim), place)
        if center:
            self._viewer.scene.camera.center = [place[axis - dims.ndim] for axis in dims.displayed]

    def draw(self) -> None:
        """A slice shows the cells near it, and the two ends of the link wherever they are."""
        cells, dims = self.cells, self._viewer.dims
        link = [row for row in (self.parent, self.child) if row is not None and row >= 0]
        rows = np.append(np.setdiff1d(np.flatnonzero(cells.frame == self.frame), link), link)
        rows, count = rows.astype(int), len(cells.voxel)
        across = [a - dims.ndim for a in dims.not_displayed if a > self._time_axis]
        places = cells.positions[rows]
        places[:, across] = np.array(dims.point[-count:])[across]
        depths = np.linalg.norm(places - cells.positions[rows], axis=1) / self._diameter
        seen = (depths < 1) | np.isin(rows, link)
        self._rows, self._places = rows[seen], places[seen]
        colors = np.where(np.isin(self._rows, cells.doubtful()), DOUBTFUL, _OTHER)
        colors[self._rows == self.parent], colors[self._rows == self.child] = PARENT, CHOSEN
        self._layer.data = self._places / cells.voxel
        self._layer.selected_data = set()
        if len(self._rows):
            shrunk = np.sqrt(1 - np.minimum(depths[seen], 0.9) ** 2)
            self._layer.size = self._diameter * shrunk / cells.voxel[-1]
            self._layer.border_color = colors.tolist()
            self._layer.border_width = np.where(np.isin(self._rows, link), 0.16, 0.05)

    def cell_at(self, position: Array, direction: Array | None) -> int | None:
        """The cell of this frame under the mouse. In 3D, `direction` is that of the view."""
        here = self.cells.frame[self._rows] == self.frame
        count = len(self.cells.voxel)
        offsets = self._places[here] - np.asarray(position)[-count:]
        if direction is not None:
            offsets -= np.outer(offsets @ direction[-count:], direction[-count:])
        distances = np.linalg.norm(offsets, axis=1)
        if distances.min(initial=np.inf) > self._diameter:
            return None
        return int(self._rows[here][distances.argmin()])
