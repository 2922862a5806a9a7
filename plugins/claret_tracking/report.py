"""The report: counts, accuracy, the links to check, and the lineage view."""

import base64
import io
from importlib import resources
from typing import Any

import numpy as np
import pandas as pd
import PIL.Image

from claret import Array, InputError
from claret.report import Page
from claret_tracking.evaluation import Evaluation
from claret_tracking.io.label_images import ImageSequence, LabelSeries
from claret_tracking.io.tables import DetectionTable
from claret_tracking.lineage import DOUBTFUL, Lineage

MOST_SHOWN = 60_000
_MOST_LISTED = 20
_PIXELS_IN_ALL = 40e6
_HEADINGS = [
    "Event",
    "True",
    "of them matched",
    "Found",
    "of these matched",
    "Correct",
    "Precision",
    "Recall",
    "F1",
]


def report_page(
    name: str,
    table: DetectionTable,
    lineage: Lineage,
    scores: Evaluation | None = None,
    backdrop: ImageSequence | None = None,
) -> Page:
    """The page for one lineage, with the projections of the `backdrop` behind its cells."""
    page = Page("Cell lineages", f"{name}, tracked by {', '.join(table.used)}")
    page.tiles({name.capitalize(): f"{count:,}" for name, count in lineage.counts().items()})
    page.heading("Trajectories and lineage tree")
    shown = _shown(lineage)
    if len(shown) < len(lineage.parent):
        page.notice(f"The view holds {len(shown):,} detections, those of the largest families.")
    markup, script = (
        resources.files(__package__).joinpath(file).read_text("utf-8")
        for file in ("lineage_view.html", "lineage_view.js")
    )
    page.widget(markup, script, _view(table, lineage, shown, backdrop))
    if scores:
        _accuracy(page, scores)
    _over_time(page, lineage)
    return page


def _accuracy(page: Page, scores: Evaluation) -> None:
    page.heading("Against the true lineage")
    page.paragraph(
        f"{scores.matched:,} of {scores.markers:,} true markers have a detection. Precision and "
        "recall count the events in which every cell has a match."
    )
    every = {**scores.events, "all links": scores.links, "divisions": scores.divisions}
    rows = [(name.capitalize(), *score.figures().values()) for name, score in every.items()]
    page.table(
        pd.DataFrame(rows, columns=_HEADINGS),
        "Accuracy by event. The last two rows skip ancestors that were not detected.",
    )


def _over_time(page: Page, lineage: Lineage) -> None:
    times, frame = np.unique(lineage.detections.t, return_inverse=True)
    events = {
        "divisions": (lineage.children == 2, slice(-1)),
        "appearances": (lineage.parent < 0, slice(1, None)),
        "disappearances": (lineage.children == 0, slice(-1)),
    }
    page.heading("Over time")
    caption = "Cells and events in each frame. A burst of appearances points to a bad frame."
    with page.figure(caption, height=2.8) as figure:
        left, right = figure.subplots(1, 2)
        left.plot(times, cells := np.bincount(frame), marker=".", markersize=3)
        left.set(xlabel="time", ylabel="cells", ylim=(0, 1.05 * cells.max(initial=1)))
        for name, (happens, observable) in events.items():
            counts = np.bincount(frame, happens)[observable]
            right.plot(times[observable], counts, marker=".", markersize=3, label=name)
        right.set(xlabel="time", ylabel="events")
        right.legend()


def _shown(lineage: Lineage) -> Array:
    """The rows of the view in order of time: whole families, the last perhaps cut short."""
    tree, t = lineage.tree, lineage.detections.t
    rows = np.lexsort([t, tree, -np.bincount(tree)[tree]])[:MOST_SHOWN]
    return rows[np.argsort(t[rows], kind="stable")]


def _view(
    table: DetectionTable, lineage: Lineage, rows: Array, backdrop: ImageSequence | None
) -> dict[str, Any]:
    times, frame = np.unique(lineage.detections.t[rows], return_inverse=True)
    place = np.full(len(lineage.parent) + 1, -1)
    place[rows] = np.arange(len(rows))
    points = lineage.detections.positions[rows, -2:]
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.04 * (high - low).max() or 1
    low, high = low - margin, high + margin
    pictures, extent = [], None
    if backdrop:
        voxel = np.array(table.spacing[-2:])
        extent = np.array([-voxel / 2, (np.array(backdrop.frame(0).shape[-2:]) - 0.5) * voxel])
        low, high = np.minimum(low, extent[0]), np.maximum(high, extent[1])
        pictures = _projections(backdrop, times, lineage.detections.interval)
    scale = 10_000 / (high - low).max()
    y, x = np.rint((points - low) * scale).astype(int).T.tolist()
    sure = np.ones(len(lineage.parent)) if lineage.confidence is None else lineage.confidence
    doubts = np.argsort(sure, kind="stable")[: (sure < DOUBTFUL).sum()]
    return {
        "times": times.tolist(),
        "frame": frame.tolist(),
        "id": table.ids[rows].astype(str).tolist(),
        "parent": place[lineage.parent[rows]].tolist(),
        "x": x,
        "y": y,
        "size": ((high - low) * scale).tolist(),
        "confidence": None if lineage.confidence is None else _for_display(sure[rows]),
        "doubts": [cell for cell in place[doubts].tolist() if cell >= 0],
        "listed": _listed(table, lineage, doubts[:_MOST_LISTED], place),
        "pictures": pictures,
        "extent": None if extent is None else ((extent - low) * scale).tolist(),
    }


def _for_display(confidence: Array) -> Any:
    """Rounded, but a doubtful link never reads as one at the threshold."""
    rounded = confidence.round(3)
    below = np.minimum(rounded, round(DOUBTFUL - 0.001, 3))
    return np.where(confidence < DOUBTFUL, below, rounded).tolist()


def _listed(table: DetectionTable, lineage: Lineage, rows: Array, place: Array) -> list[Any]:
    """Each link's cell in the view, or −1, and its line in the table."""
    if lineage.confidence is None:
        return []
    return [
        {
            "cell": int(place[row]),
            "line": [
                str(table.ids[row]),
                f"{lineage.detections.t[row]:g}",
                str(table.ids[parent]) if (parent := lineage.parent[row]) >= 0 else "none",
                f"{sure:.3f}",
            ],
        }
        for row, sure in zip(rows, _for_display(lineage.confidence[rows]), strict=True)
    ]


def _projections(series: ImageSequence, times: Array, interval: float) -> list[str]:
    """The maximum along z of each time's frame, as the address of a JPEG."""
    frames = times
    if (times % 1).any() or times[0] < 0 or times[-1] >= len(series):
        frames = np.rint((times - times[0]) / interval)
    if frames[-1] >= len(series):
        raise InputError(
            f"{series.name}: {len(series)} frames, but the cells span {frames[-1] + 1:g}"
        )
    side, addresses = int(min(700, np.sqrt(_PIXELS_IN_ALL / len(times)))), []
    for t in frames.astype(int):
        values = series.frame(t)
        flat = np.nan_to_num((values.max(axis=0) if values.ndim == 3 else values).astype(float))
        low, high = (0, 2) if isinstance(series, LabelSeries) else np.percentile(flat, [0.5, 99.9])
        flat = np.sign(flat) if isinstance(series, LabelSeries) else flat
        gray = np.clip((flat - low) / (high - low or 1), 0, 1) * 255
        picture, file = PIL.Image.fromarray(gray.astype(np.uint8)), io.BytesIO()
        picture.thumbnail((side, side))
        picture.save(file, "JPEG", quality=75)
        addresses.append(f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}")
    return addresses
