"""The study's map of a scan."""

import functools
import tempfile
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from matplotlib.colors import to_rgb

from claret import InputError, Study
from claret.errors import listed
from claret.report import color
from claret_mrsi import Palette, ScanMaps, nosologic_colors, predict_scan, write_maps, write_scan
from claret_workbench.layers.contract import EMPTY, OUTSIDE, SCALE_STEPS, Export, css, layer_picture
from claret_workbench.pictures import packed
from claret_workbench.scans import Entry, opened

_USABLE = 0.5


class Mismatch(InputError):
    """The study refuses a scan of another protocol, but would map it if asked to."""


@functools.lru_cache(4)
def _predicted(study: Study, entry: Entry, allow_mismatch: bool) -> ScanMaps:
    paired = opened(entry)
    with tempfile.TemporaryDirectory() as scratch:
        if not (path := entry.files.path).exists():  # a series of an export
            write_scan(paired.scan, path := Path(scratch, path.name))
        try:
            maps = predict_scan(study, path, allow_mismatch=allow_mismatch)
        except InputError as error:
            raise InputError(str(error).removeprefix(f"{path}: ")) from error
    notes = tuple(note for note in maps.notes if not note.startswith("The anatomy"))
    return attrs.evolve(maps, anatomy=paired.anatomy, notes=notes)


def _percent(share: Any) -> str:
    """No classifier is certain."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


@attrs.frozen
class StudyLayer:
    maps: ScanMaps
    palette: Palette

    @classmethod
    def of(cls, study: Study, entry: Entry, palette: Palette, anyway: bool) -> "StudyLayer":
        try:
            return cls(_predicted(study, entry, anyway), palette)
        except InputError as error:
            _predicted(study, entry, True)
            raise Mismatch(str(error)) from error

    def picture(self) -> dict[str, Any]:
        maps = self.maps
        usable = maps.trust >= _USABLE
        sureness = np.where(usable, np.max(list(maps.classes.values()), axis=0), np.nan)
        files = ["map.png", "map.nii.gz", "quality.nii.gz", "voxels.csv", "report.html"]
        absent = {"map.nii.gz": maps.tumor is None, "quality.nii.gz": maps.quality is None}
        return layer_picture(
            maps.colors(self.palette),
            [self._reading(voxel) for voxel in np.ndindex(maps.empty.shape)],
            **self._legend(),
            crosses=packed(maps.unfamiliar, "u1"),
            sureness=packed(sureness),
            finding=maps.overlay().finding(),
            notes=maps.notes,
            files=[file for file in files if not absent.get(file)],
        )

    def _legend(self) -> dict[str, Any]:
        maps = self.maps
        hint = "×: unlike the training data."
        hint = hint if maps.quality is None else f"Faded: poor quality. {hint}"
        if maps.tumor is None:
            keys = [(name, css(to_rgb(color(n)))) for n, name in enumerate(maps.classes)]
            return {"keys": keys, "hint": hint}
        others = listed(name for name in maps.classes if name not in maps.tumor_classes)
        stops = nosologic_colors(np.linspace(0, 1, SCALE_STEPS), 1, self.palette)
        ends = {"low": f"{others} 0%", "high": f"100% {listed(maps.tumor_classes)}"}
        return {"scale": {"stops": list(map(css, stops)), **ends}, "keys": [], "hint": hint}

    def _reading(self, voxel: tuple[int, ...]) -> str:
        """One tumor figure, whatever the classes."""
        maps = self.maps
        if maps.empty[voxel]:
            return OUTSIDE if maps.decisions[voxel] == "outside" else EMPTY
        if maps.unfamiliar[voxel] and not maps.trust[voxel]:
            return "Unlike anything in the training data, so it gets no probability"
        shares = {name: each[voxel] for name, each in maps.classes.items()}
        if maps.tumor is None:
            parts = [f"{name} {_percent(share)}" for name, share in shares.items()]
        else:
            parts = [f"Tumor probability {_percent(maps.tumor[voxel])}"]
            if len(shares) > 2:
                parts.append(f"likeliest class: {max(shares, key=shares.__getitem__)}")
        if maps.quality is not None:
            parts.append(f"good quality {_percent(maps.quality[voxel])}")
        if maps.unfamiliar[voxel]:
            parts.append("unlike the training data")
        if maps.trust[voxel] < _USABLE:
            parts.append("too poor to rely on")
        return " · ".join(parts)

    def write(self, file: Export, folder: Path) -> Path:
        write_maps(self.maps, folder, self.palette, report=file == "report.html")
        return folder / ("tumor.nii.gz" if file == "map.nii.gz" else file)
