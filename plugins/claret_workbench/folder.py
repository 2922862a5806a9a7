"""The cohort's folder. Scans are found by name in its listing, never by a path from the page."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import attrs

from claret import InputError
from claret_mrsi import CohortScan, list_cohort, read_labels, read_scan

T = TypeVar("T")


def stamp(path: Path | None) -> tuple[int, ...] | None:
    """Changes when a file does, and so keys what is cached of it."""
    found = path.stat() if path and path.exists() else None
    return found and (found.st_mtime_ns, found.st_size, found.st_ino)


def cached_by_file(size: int) -> Callable[[Callable[[Path], T]], Callable[[Path], T]]:
    """Keep what a function makes of a file until the file changes."""

    def decorate(function: Callable[[Path], T]) -> Callable[[Path], T]:
        cached = functools.lru_cache(size)(lambda path, _: function(path))
        return lambda path: cached(path, stamp(path))

    return decorate


@cached_by_file(4096)
def grid_of(path: Path) -> tuple[int, int, int]:
    """A scan's number of voxels along each axis."""
    return read_scan(path).grid


@attrs.define
class Folder:
    """Nothing outside the resolved `root` is read or written, whatever links or cohort.csv say."""

    root: Path
    _scans: dict[str, CohortScan] = attrs.field(factory=dict, init=False)

    def inside(self, path: Path) -> Path:
        """The path, unless it leads out of the folder."""
        if not path.resolve().is_relative_to(self.root):
            raise InputError(f"{path.name} lies outside the workbench's folder. Copy it there")
        return path

    def scan(self, name: str) -> CohortScan:
        """One scan of the listing."""
        if name not in self._scans and name not in self.names():
            raise InputError(f"There is no scan {name!r}")
        found = self._scans[name]
        for path in (found.path, found.labels):
            self.inside(path)
        return found

    def names(self) -> list[str]:
        """The scans that are there now."""
        self._scans = {scan.name: scan for scan in list_cohort(self.root)}
        return list(self._scans)

    def progress(self) -> list[dict[str, Any]]:
        """Each scan's patient and how much of it is labeled, or why it cannot be opened."""
        return [self._progress(name) for name in self.names()]

    def _progress(self, name: str) -> dict[str, Any]:
        known = {"name": name, "patient": self._scans[name].patient}
        try:
            scan = self.scan(name)
            x, y, z = grid_of(scan.path)
            labels = read_labels(scan.labels, (x, y, z)).values() if scan.labels.exists() else ()
        except InputError as error:
            return known | {"problem": str(error).replace(f"{self.root}/", "")}
        labeled = sum(bool(label.quality or label.class_name) for label in labels)
        classes = sorted({label.class_name for label in labels} - {""})
        return known | {"voxels": x * y * z, "labeled": labeled, "classes": classes}
