"""Tables of detections, with the column names that the usual programs give them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from claret import Array, InputError
from claret.errors import listed
from claret.io import Table, fold_case, read_table
from claret.runtime import parallel_each
from claret_tracking.io.trackmate import read_trackmate
from claret_tracking.lineage import Detections, Lineage
from claret_tracking.track_measures import measure_tracks

_AXIS = ("{}", "position{}", "pos{}", "{}position", "centroid{}", "{}centroid", "center{}", "{}m")
_NAMES = {
    "id": ("id", "nodeid", "spotid"),
    "parent": ("parent", "parentid"),
    "t": ("t", "frame", "time", "timepoint", "positiont", "frameid", "imagenumber", "slicen"),
    **{axis: tuple(form.format(axis) for form in (*_AXIS, "locationcenter{}")) for axis in "zyx"},
    "size": ("volume", "area", "size", "diameter", "radius", "areashapearea"),
    "intensity": ("intensitymean", "meanintensity", "intensity", "meanintensitych1", "mass"),
}
_MEAN_INTENSITY = re.compile("intensity.*mean|mean.*intensity|^intensity$", re.IGNORECASE)
_UNIT = re.compile(r"\s*[(\[].*[)\]]$|[ _](um|μm|nm|mm|px|microns?|pixels?|s|min)$")


@attrs.frozen(eq=False)
class DetectionTable:
    """Detections with the rows that they came from.

    Attributes:
        rows: The input's, with an id.
        ids: Of the rows.
        detections: Their times, positions and features.
    """

    rows: pd.DataFrame
    ids: Array
    detections: Detections
    spacing: tuple[float, ...]
    """What the positions were multiplied by."""
    used: tuple[str, ...]
    """The columns that tracking looks at."""
    unit: str = ""
    """Of the positions, if it is known."""

    @classmethod
    def read(cls, source: Path | str | Any, spacing: Sequence[float] = ()) -> "DetectionTable":
        """From a file or a DataFrame. `spacing`, ([z,] y, x), multiplies the positions."""
        return cls._of(_table(source), spacing)

    @classmethod
    def read_lineage(cls, source: Path | str | Any, spacing: Sequence[float] = ()) -> Lineage:
        """A table with the columns ``id`` and ``parent``, which is -1 or empty for founders."""
        table = _table(source)
        ids, parents = (table.text(_require(table, role)) for role in ("id", "parent"))
        detections = cls._of(table, spacing).detections
        row_of = {fold_case(name): row for row, name in enumerate(ids)}
        row_of = dict.fromkeys(["", "-1", "0", "na", "nan"], -1) | row_of
        row_of |= {name: row for row, name in enumerate(ids)}
        parent = np.array([row_of.get(name, row_of.get(fold_case(name), -2)) for name in parents])
        faults = {
            "no row has this id": parent == -2,
            "it is not in an earlier frame": (parent >= 0)
            & (detections.t[np.maximum(parent, 0)] >= detections.t),
        }
        for cause, bad in faults.items():
            if bad.any():
                row = int(bad.argmax())
                raise table.error(row, _require(table, "parent"), f"{parents[row]}: {cause}")
        return Lineage(detections, parent)

    def tracked(self, lineage: Lineage) -> pd.DataFrame:
        """The rows with their parents and tracks. Columns of the same names get ``input_``."""
        added = {
            "parent": np.where(lineage.parent >= 0, self.ids[lineage.parent], self._none),
            "track": lineage.track,
        }
        if lineage.confidence is not None:
            added |= {"confidence": lineage.confidence.round(4), "spurious": lineage.spurious}
        taken, names = {fold_case(name) for name in self.rows} | set(added), {}
        for name in (name for name in self.rows if fold_case(name) in added):
            names[name] = name
            while fold_case(names[name]) in taken:
                names[name] = f"input_{names[name]}"
        return self.rows.rename(columns=names).assign(**added)

    def per_track(self, lineage: Lineage, frame_time_s: float | None = None) -> pd.DataFrame:
        """`measure_tracks` with the table's times, its size and all its mean intensities."""
        numeric = self.rows.select_dtypes("number")
        names = [*self.detections.features, *filter(_MEAN_INTENSITY.search, numeric)]
        values = {name: numeric[name].to_numpy(float) for name in names if name in numeric}
        seconds = self.seconds(frame_time_s)
        if seconds is None and "POSITION_T" in numeric:  # TrackMate's time, in a unit of its own
            timed = attrs.evolve(lineage.detections, t=numeric["POSITION_T"])
            lineage = attrs.evolve(lineage, detections=timed)
        return measure_tracks(lineage, seconds, values)

    def seconds(self, frame_time_s: float | None = None) -> Array | None:
        """Each row's time: from `frame_time_s`, or else from a column ``time_s``."""
        if frame_time_s:
            return np.asarray(self.detections.frame_numbers() * frame_time_s)
        column = next(
            (c for c in self.rows if re.fullmatch(r"time(_s| ?[(\[]s[)\]])", fold_case(c))), None
        )
        return (
            None
            if column is None
            else pd.to_numeric(self.rows[column], errors="coerce").to_numpy(float)
        )

    @property
    def _none(self) -> int | str:
        return -1 if self.ids.dtype.kind == "i" else "-1"

    @classmethod
    def _of(cls, table: Table, spacing: Sequence[float]) -> "DetectionTable":
        time, axes = _require(table, "t"), _position_columns(table)
        _check_one_movie(table, time)
        scale = check_spacing(spacing, len(axes), table.name)
        found = (_find(table, role) for role in ("size", "intensity"))
        measured = [name for name in found if name and table.is_numeric(name)]
        features = {name: table.numbers(name, required=False) for name in measured}
        detections = Detections(table.numbers(time), table.numbers(axes) * scale, features)
        given = parallel_each(lambda name: _as_given(table, name), table.columns)
        rows = pd.DataFrame(dict(zip(table.columns, given, strict=True)))
        if column := _find(table, "id"):
            ids = _checked_ids(table, column, rows[column])
        else:
            rows.insert(0, "id", ids := np.arange(len(table)))
        return cls(rows, ids, detections, scale, (time, *axes, *measured))


def check_spacing(spacing: Sequence[float], axes: int, name: object) -> tuple[float, ...]:
    """One positive size per axis, by default 1. A z size is passed over for flat data."""
    if len(spacing) not in (0, axes, 3) or not all(0 < size < np.inf for size in spacing):
        wanted = "Z Y X"[-2 * axes + 1 :]
        raise InputError(f"{name} has {axes} axes: give the spacing as {wanted}, each above 0")
    return tuple(spacing[-axes:]) or (1.0,) * axes


def _table(source: Path | str | Any) -> Table:
    if not isinstance(source, Path | str):
        return Table.of(source)
    if Path(source).suffix.lower() == ".xml":
        return Table.of(read_trackmate(Path(source)), str(source))
    return read_table(source)


def _check_one_movie(table: Table, time: str) -> None:
    """``claret segment`` writes all wells of a plate into one table, but their cells never meet."""
    if image := table.find("image"):
        frames = pd.DataFrame({"t": table.text(time), "image": table.text(image)}).drop_duplicates()
        if frames.t.duplicated().any():
            raise InputError(
                f"{table.name}: its column {image!r} names several images at one time: "
                f"{listed(frames.image.unique(), 4)}. Track one movie at a time, such as its labels"
            )


def _find(table: Table, role: str) -> str | None:
    bare = {re.sub(r"[\W_]", "", _UNIT.sub("", fold_case(c))): c for c in reversed(table.columns)}
    return table.find(role) or next((bare[name] for name in _NAMES[role] if name in bare), None)


def _require(table: Table, role: str) -> str:
    return _find(table, role) or table.require(role)


def _position_columns(table: Table) -> list[str]:
    numbered = [name for n in range(3) if (name := table.find(f"centroid-{n}", f"centroid_{n}"))]
    if len(numbered) > 1 and not _find(table, "x"):
        return numbered
    return [*filter(None, [_find(table, "z")]), _require(table, "y"), _require(table, "x")]


def _as_given(table: Table, column: str) -> Array:
    """Measurements as numbers, and all else as typed, so that 007 stays 007."""
    try:
        values = table.numbers(column, required=False)
    except InputError:
        return table.text(column)
    if (values % 1 > 0).any():
        return values
    text = table.text(column)
    whole = np.where(np.abs(values) < 2**53, values, 0).astype(np.int64)
    return whole if np.array_equal(whole.astype(str), text) else text


def _checked_ids(table: Table, column: str, ids: Any) -> Array:
    faults = {
        "another row has this id. Rename the column to have the rows numbered": ids.duplicated(),
        "an id cannot be empty or -1, which stands for no parent": ids.isin([-1, "-1", "", np.nan]),
    }
    if len(ids) and fold_case(ids.iloc[-1]) in ("total", "sum", "mean", "average"):
        raise table.error(len(ids) - 1, column, "this row sums up the others. Remove it")
    for cause, bad in reversed(faults.items()):
        if bad.any():
            row = int(bad.argmax())
            raise table.error(row, column, f"{ids[row]}: {cause}".lstrip(": "))
    return np.asarray(ids.to_numpy(int if ids.dtype.kind == "i" else str))
