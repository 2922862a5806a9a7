"""Draws a slice's grid of spectra, and single spectra with the names of their peaks."""

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from claret import Array
from claret.report import COLORS
from claret_mrsi.maps.overlay import Overlay
from claret_mrsi.maps.slice_view import SliceView
from claret_mrsi.processing.display import PhasedSpectra, phased_spectra

MOST_ACROSS = 16
"""More spectra side by side cannot be read on a page."""
_TINT = 0.55


@attrs.frozen(eq=False)
class SliceSpectra:
    """The judged part of the slice that holds a map's focus."""

    overlay: Overlay
    focus: tuple[int, ...]
    window: tuple[slice, slice, int]
    spectra: PhasedSpectra

    @classmethod
    def of(cls, overlay: Overlay) -> "SliceSpectra":
        focus, scan, spans = overlay.focus(), overlay.scan, []
        shown = overlay.shown[:, :, focus[2]]
        places = np.argwhere(shown if shown.any() else np.ones_like(shown))
        for at, low, high in zip(focus, places.min(axis=0), places.max(axis=0) + 1, strict=False):
            start = int(np.clip(at - MOST_ACROSS // 2, low, max(high - MOST_ACROSS, low)))
            spans.append(slice(start, min(start + MOST_ACROSS, high)))
        window = spans[0], spans[1], focus[2]
        part = attrs.evolve(scan, fids=scan.fids[window][:, :, None], voi=None, water_fids=None)
        return cls(overlay, focus, window, phased_spectra(part))

    def draw_grid(self, axes: Axes) -> None:
        """Upright cells in the map's orientation and colors. All spectra have one scale."""
        overlay, values = self.overlay, self.spectra.values[:, :, 0]
        view = SliceView.of(overlay.scan.affine, overlay.scan.grid, self.window[2])
        steps = view.pixel_of(np.eye(2)) - view.pixel_of(np.zeros(2))
        across = int(np.abs(steps[:, 0] / np.linalg.norm(steps, axis=1)).argmax())
        signs = [1 if steps[axis, n] > 0 else -1 for n, axis in enumerate((across, 1 - across))]

        def turned(cells: Array) -> Array:
            """(rows, columns, …)."""
            return (cells if across else cells.swapaxes(0, 1))[:: signs[1], :: signs[0]]

        judged = overlay.shown[self.window]
        heights = values[..., self.spectra.ppm > 1.7].max(axis=-1, initial=0)
        scale = np.quantile(heights[judged] if judged.any() else heights, 0.95) or 1
        cells, tints = turned(values), turned(overlay.colors[self.window]) * [1, 1, 1, _TINT]
        rows, columns, points = cells.shape
        row, column = np.indices((rows, columns))[..., None]
        x = column + np.linspace(-0.47, 0.47, points)
        y = row + 0.3 - (0.72 * cells / scale).clip(-0.19, 0.79)
        lines = np.stack([x, y], axis=-1).reshape(-1, points, 2)
        inks = np.where(turned(judged).ravel(), "black", "0.7").tolist()
        axes.imshow(tints, aspect="auto", interpolation="nearest")
        axes.add_collection(LineCollection(list(lines), colors=inks, lw=0.5, rasterized=True))
        axes.hlines(np.arange(rows + 1) - 0.5, -0.5, columns - 0.5, "0.8", linewidth=0.4)
        axes.vlines(np.arange(columns + 1) - 0.5, -0.5, rows - 0.5, "0.8", linewidth=0.4)
        indices = turned(np.moveaxis(np.mgrid[self.window[0], self.window[1]], 0, -1))
        axes.set_xticks(range(columns), indices[0, :, across])
        axes.set_yticks(range(rows), indices[:, 0, 1 - across])
        ways = (
            ["{} → {}".format(*view.sides), "{2} at the top".format(*view.sides)]
            if view.sides
            else []
        )
        names = ["xy"[across], "xy"[1 - across]]
        labels = [f"{name}, {way}" for name, way in zip(names, ways, strict=False)] or names
        axes.set(xlabel=labels[0], ylabel=labels[1])
        axes.set_title(f"Spectra of slice z = {self.window[2]}")

    def draw_focus(self, axes: Axes) -> None:
        """The focus beside the median of the slice's voxels that are not abnormal."""
        overlay, spectra = self.overlay, self.spectra
        x, y = (at - span.start for at, span in zip(self.focus, self.window[:2], strict=False))
        usual = overlay.shown if overlay.abnormal is None else overlay.shown & ~overlay.abnormal
        if usual[self.window].sum() > 1:
            median = np.median(spectra.values[:, :, 0][usual[self.window]], axis=0)
            label = "Slice's median" if overlay.abnormal is None else "Normal median"
            axes.plot(spectra.ppm, median, color=COLORS[0], linewidth=1, label=label)
        own = spectra.values[x, y, 0]
        axes.plot(spectra.ppm, own, color=COLORS[1], linewidth=1, label=f"Voxel {self.focus}")
        for name, ppm in spectra.peaks.items():
            axes.axvline(ppm, color="0.85", linewidth=0.6, zorder=0)
            side = {"Cho": "right", "Cr": "left"}.get(name, "center")
            axes.text(ppm, 1, name, ha=side, va="bottom", transform=axes.get_xaxis_transform())
        axes.invert_xaxis()
        axes.set(xlabel="ppm", yticks=[])
        axes.legend(loc="upper right")
