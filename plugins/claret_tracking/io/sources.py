"""What a lineage was made from, for a viewer that shows its images and solves it again."""

import json
from collections.abc import Mapping, Sequence
from os.path import relpath
from pathlib import Path
from typing import Any

import attrs

from claret.errors import reading
from claret.io import staged

_PATHS = ("cells", "image", "corrections")


@attrs.frozen
class TrackSources:
    """The content of ``tracks.csv.sources.json``, or of ``sources.json`` in an output folder.

    Attributes:
        cells: The label images, or the output folder of ``claret segment``.
        image: The images in which the cells lie.
        corrections: The table of pinned and forbidden links.
        spacing: The voxel size along [z,] y, x that was given, if any.
        in_voxels: Whether the table's positions have yet to be multiplied by the `spacing`.
        reading: The `axes`, `dataset` and `channel` of the labels, or without them of the image.
        tracker: The parameters of `Tracker` that were given.
    """

    cells: Path | None = None
    image: Path | None = None
    corrections: Path | None = None
    spacing: Sequence[float] = ()
    in_voxels: bool = False
    reading: Mapping[str, Any] = attrs.field(factory=dict)
    tracker: Mapping[str, Any] = attrs.field(factory=dict)

    @classmethod
    def read(cls, output: Path) -> "TrackSources":
        """Those of a table or folder; empty ones if it has no record."""
        if not (file := _record_of(output)).exists():
            return cls()
        with reading(file, "a record of sources"):
            stored = json.loads(file.read_text("utf-8"))
            paths = {key: (file.parent / stored[key]).resolve() for key in _PATHS if key in stored}
            return cls(**stored | paths)

    def write(self, output: Path) -> None:
        """Record them for a table or folder, with relative paths. Empty ones leave no file."""
        file, stored = _record_of(output), {k: v for k, v in attrs.asdict(self).items() if v}
        for key in stored.keys() & _PATHS:
            path = stored[key].resolve()
            near = relpath(path, file.parent) if path.drive == file.drive else path
            stored[key] = Path(near).as_posix()
        if stored:
            with staged(file) as scratch:
                scratch.write_text(json.dumps(stored, indent=1), "utf-8")
        else:
            file.unlink(missing_ok=True)


def _record_of(output: Path) -> Path:
    path = output.resolve()
    if output.is_dir() or output.suffix.lower() in ("", ".ctc"):
        return path / "sources.json"
    return path.with_name(f"{path.name}.sources.json")
