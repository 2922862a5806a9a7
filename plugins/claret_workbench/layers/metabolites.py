"""Maps that need no study: the tumor index, ratios and peak areas."""

import contextlib
import functools
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from matplotlib import colormaps

import claret_quantification as quantification
from claret import InputError
from claret.io import Image, write_image
from claret.report import new_figure
from claret_mrsi import NECROSIS_COLOR, Overlay, draw_summary, organ_of
from claret_quantification import Flag, Quantification
from claret_workbench.layers.contract import EMPTY, OUTSIDE, SCALE_STEPS, Export, css, layer_picture
from claret_workbench.scans import Entry, opened

_INDEX = {"brain": "Choline–NAA index", "prostate": "(Cho+Cr)/Cit"}
_RATIOS = {"brain": ("Cho/NAA", "Cho/Cr", "NAA/Cr", "Lac/Cr", "Lip/Cr"), "prostate": ("Cho/Cr",)}
_PEAKS = {"brain": ("Cho", "Cr", "NAA", "Lac", "Lip"), "prostate": ("Cho", "Cr", "Cit")}
_UNUSABLE = {
    Flag.MASKED: OUTSIDE,
    Flag.EMPTY: EMPTY,
    Flag.OUTSIDE: OUTSIDE,
    Flag.NOISE: "No metabolite stands out of the noise",
    Flag.BROAD: "The lines are too broad to be told apart",
    Flag.MISFIT: "The fit does not match the spectrum",
}
_OPACITY = 0.7


def titles(entry: Entry, organ: str) -> list[str]:
    """The maps that a scan can have, the most telling first."""
    if opened(entry).scan.nucleus != "1H":
        return []
    index = [_INDEX[organ]] if max(entry.grid) > 1 else []
    return [*index, *_RATIOS[organ], *_PEAKS[organ]]


@functools.lru_cache(3)
def _fit(entry: Entry, organ: str) -> Quantification:
    """As ``claret quantify`` fits it, unless the user has chosen another organ."""
    paired = opened(entry)
    model = None if organ == organ_of(paired.scan) else organ
    found = quantification.fit_scan(paired.scan, model=model)
    if paired.water is not None:
        with contextlib.suppress(InputError):  # the areas then say that their unit is arbitrary
            return quantification.scale_to_water(found, paired.water)
    return found


def _area_overlay(found: Quantification, name: str, anatomy: Image | None) -> Overlay:
    assert found.scan is not None
    values = np.where(found.ok, found.amplitude(name), np.nan)
    known = values[np.isfinite(values)]
    top = max(float(np.quantile(known, 0.98)), 1e-30) if len(known) else 1.0

    def scale(areas: Any) -> Any:
        return colormaps["viridis"](areas / top, _OPACITY)

    colors = scale(np.nan_to_num(values)) * np.isfinite(values)[..., None]
    parts = values, colors, scale, (0.0, top), None, np.zeros_like(found.ok)
    return Overlay(f"{name} ({found.unit})", found.scan, anatomy, *parts)


@attrs.frozen
class MetaboliteLayer:
    name: str
    title: str
    found: Quantification
    overlay: Overlay

    @classmethod
    def of(cls, entry: Entry, organ: str, title: str) -> "MetaboliteLayer":
        found, anatomy, overlay = _fit(entry, organ), opened(entry).anatomy, None
        if title == _INDEX[organ]:
            overlay = quantification.index_overlay(found, anatomy)
        elif title in _RATIOS[organ]:
            overlay = quantification.ratio_overlay(found, title, anatomy)
        elif title in found.names:
            overlay = _area_overlay(found, title, anatomy)
        if overlay is None:
            raise InputError(f"This scan has no map of {title}")
        return cls(entry.name, title, found, overlay)

    def picture(self) -> dict[str, Any]:
        overlay, (low, high) = self.overlay, self.overlay.limits
        stops = list(map(css, overlay.scale(np.linspace(low, high, SCALE_STEPS))))
        above, _, below = self.title.partition("/")
        is_ratio = {above, below} <= set(self.found.names)
        bounds = self.found.is_bound(above, below) if is_ratio else np.zeros_like(self.found.ok)
        return layer_picture(
            overlay.colors,
            [self._reading(voxel, bool(bounds[voxel])) for voxel in np.ndindex(bounds.shape)],
            scale={"stops": stops, "low": f"{low:.3g}", "high": f"{high:.3g} or more"},
            keys=[("necrosis", css(NECROSIS_COLOR))] if overlay.necrosis.any() else [],
            hint="Uncolored: not judged.",
            finding=overlay.finding(),
            notes=[*overlay.notes, *self.found.notes],
            files=["map.png", "map.nii.gz", "voxels.csv", "report.html"],
        )

    def _reading(self, voxel: tuple[int, ...], is_bound: bool) -> str:
        if self.overlay.necrosis[voxel]:
            return "Necrosis: lipid and little else"
        if not np.isfinite(value := self.overlay.values[voxel]):
            return _UNUSABLE.get(Flag(self.found.flags[voxel]), "No value can be given here")
        return f"{self.overlay.title} {'at least ' if is_bound else ''}{value:.3g}"

    def write(self, file: Export, folder: Path) -> Path:
        path, overlay = folder / file, self.overlay
        if file == "map.png":
            with new_figure(11, 8) as figure:
                draw_summary(figure, overlay)
                figure.savefig(path)
        elif file == "map.nii.gz":
            values = np.nan_to_num(overlay.values).astype(np.float32)
            write_image(Image(values, overlay.scan.affine), path)
        elif file == "report.html":
            quantification.quantification_page(self.found, self.name, overlay.anatomy).write(path)
        else:
            quantification.write_results(self.found, folder)
        return path
