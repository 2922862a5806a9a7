"""``claret track``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from claret.cli import (
    FURTHER_OUTPUT,
    INPUT,
    POSITIVE,
    Number,
    Output,
    Summary,
    command,
    image_options,
    method_option,
    only_with,
)
from claret.errors import InputError, import_extra, naming

if TYPE_CHECKING:
    from claret_tracking.evaluation import Evaluation
    from claret_tracking.io.label_images import LabelSeries
    from claret_tracking.io.tables import DetectionTable
    from claret_tracking.lineage import Lineage

_FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx"], "table"),
    **dict.fromkeys([".geff", ".zarr"], "geff"),
    **dict.fromkeys([".nwk", ".newick"], "newick"),
    ".xml": "trackmate",
    ".npz": "napari",
    ".ctc": "ctc",
}


@command(
    output="A table (.csv), TrackMate's XML, GEFF (.geff), napari's arrays (.npz), Newick (.nwk), "
    "or without an ending a Cell Tracking Challenge folder.",
)
@click.argument("source", metavar="INPUT", type=INPUT)
@method_option
@image_options
@click.option("--channel", type=click.IntRange(0), help="That of the labels, from 0.")
@click.option("--truth", type=INPUT, help="A true lineage to compare with.")
@click.option(
    "--match-distance",
    type=POSITIVE,
    help="How far a true marker may lie from its detection.  [default: as far as the next marker]",
)
@click.option("--image", type=INPUT, help="Images to show in the report, and to measure labels in.")
@click.option("--no-divisions", is_flag=True, help="The objects do not divide.")
@click.option("--corrections", type=INPUT, help="Links to pin or forbid: parent, child, action.")
@click.option("--per-track", type=FURTHER_OUTPUT, help="Write a table of speeds and lifetimes.")
@click.option("--frame-time", type=POSITIVE, help="Seconds between frames.  [default: the file's]")
@click.option("--max-gap", type=int, help="Frames in a row that may miss a cell.  [default: 2]")
@click.option(
    "--cost",
    "costs",
    multiple=True,
    metavar="NAME",
    help="Use only this linking cost; may be repeated.  [default: motion, features, cell-cycle]",
)
@click.option("--max-distance", type=Number(), help="For paper: the longest link.  [default: 35]")
@click.option("--split", type=Number(), help="For paper: the cost of a split.  [default: 100]")
def track(
    source: Path,
    out: Output,
    method: str,
    spacing: tuple[float, ...] | None,
    axes: str | None,
    dataset: str | None,
    channel: int | None,
    truth: Path | None,
    match_distance: float | None,
    image: Path | None,
    no_divisions: bool,
    corrections: Path | None,
    per_track: Path | None,
    frame_time: float | None,
    **settings: Any,
) -> Summary:
    """Link the cells in INPUT into lineages.

    INPUT is a table with the columns id, t, [z,] y and x, TrackMate's XML, or label images as a
    stack or a folder.
    """
    from claret.io import TABLE_SUFFIXES, is_image, write_table
    from claret_tracking.evaluation import evaluate
    from claret_tracking.io.corrections_file import read_corrections
    from claret_tracking.io.label_images import ImageSequence, LabelSeries
    from claret_tracking.io.sources import TrackSources
    from claret_tracking.io.tables import DetectionTable
    from claret_tracking.solvers.paper import PaperTracker
    from claret_tracking.tracker import Tracker

    default = method == "default"
    only_with("--method paper", method == "paper", "--max-distance", "--split")
    only_with(
        "the default method", default, "--max-gap", "--cost", "--no-divisions", "--corrections"
    )
    given = {name: value for name, value in settings.items() if value not in (None, ())}
    tracker = (
        PaperTracker() if method == "paper" else Tracker(divisions=not no_divisions)
    ).replace(**given)
    form, stem = _format(out.path)
    if further := per_track and out.beside(per_track):
        further.must_end_in(*TABLE_SUFFIXES)
    beside = out.report and form != "ctc"
    report = out.beside(out.path.with_name(f"{stem}.html")).path if beside else None
    only_with("label images", is_image(source) or image, "--axes", "--dataset", "--channel")
    reading: dict[str, Any] = {"axes": axes, "dataset": dataset, "channel": channel}
    labels = LabelSeries.open(source, **reading) if is_image(source) else None
    raw = ImageSequence.open(image, **({"channel": 0} if labels else reading)) if image else None
    table = (
        labels.measure(spacing or (), raw) if labels else DetectionTable.read(source, spacing or ())
    )
    true = DetectionTable.read_lineage(truth, () if labels else spacing or ()) if truth else None
    edits = [read_corrections(corrections, table)] if corrections else []
    lineage, backdrop = tracker.track(table.detections, *edits), raw or labels
    with naming(truth):
        scores = evaluate(lineage, true, match_distance) if true else None
    with out.staged() as path:
        _write(form, path, table, lineage, labels, frame_time)
        if further:
            with further.staged() as scratch:
                write_table(table.per_track(lineage, frame_time), scratch)
        if out.report:
            from claret.io import staged
            from claret_tracking.report import report_page

            with staged(report := report or out.path / "report.html") as page:
                report_page(source.name, table, lineage, scores, backdrop).write(page)
        if form in ("table", "ctc"):
            earlier = TrackSources() if labels else TrackSources.read(source)
            segmented = source.name == "objects.csv" and source.with_name("sources.json").exists()
            TrackSources(
                source if labels else source.parent if segmented else earlier.cells,
                image or earlier.image,
                corrections,
                spacing or (() if earlier.in_voxels else earlier.spacing),
                in_voxels=bool(spacing and not labels),
                reading={k: v for k, v in reading.items() if v is not None} or earlier.reading,
                tracker=given | ({"divisions": False} if no_divisions else {}) if default else {},
            ).write(out.path)
    return _summary(
        table, lineage, scores, {"output": out.path, "per_track": per_track, "report": report}
    )


def _format(path: Path) -> tuple[str, str]:
    """The output's format, and its name without the ending."""
    for ending, form in _FORMATS.items():
        if path.name.lower().endswith(ending):
            if form == "geff":
                import_extra("geff", "geff")
            return form, path.name[: -len(ending)]
    if path.suffix:
        raise InputError(f"{path}: end the name in {', '.join(_FORMATS)}, or give it no ending")
    return "ctc", path.name


def _write(
    form: str,
    path: Path,
    table: "DetectionTable",
    lineage: "Lineage",
    labels: "LabelSeries | None",
    frame_time_s: float | None,
) -> None:
    from claret.io import write_table
    from claret_tracking.io import exports
    from claret_tracking.io.trackmate import write_trackmate

    match form:
        case "table":
            write_table(table.tracked(lineage), path)
        case "trackmate":
            write_trackmate(
                lineage, path, table.ids, table.seconds(frame_time_s), table.unit or "pixel"
            )
        case "geff":
            exports.write_geff(lineage, path, table.ids)
        case "newick":
            path.write_text(exports.newick(lineage), "utf-8")
        case "napari":
            exports.write_napari(lineage, path)
        case "ctc":
            exports.write_ctc(lineage, path, labels, table.spacing)


def _summary(
    table: "DetectionTable",
    lineage: "Lineage",
    scores: "Evaluation | None",
    files: dict[str, Path | None],
) -> Summary:
    counts = lineage.counts()
    data: dict[str, Any] = {**counts, "columns": table.used, **files}
    lines = [
        ", ".join(f"{name.capitalize()}: {count:,}" for name, count in counts.items()),
        f"Columns used: {', '.join(table.used)}",
    ]
    if scores:
        every = {**scores.events, "links": scores.links, "divisions": scores.divisions}
        data["evaluation"] = {
            "markers": scores.markers,
            "matched": scores.matched,
            "link_f1": scores.links.f1,
            "division_f1": scores.divisions.f1,
            **{name: score.figures() for name, score in every.items()},
        }
        lines.append(f"{scores.matched:,} of {scores.markers:,} true markers have a detection")
        lines.append(f"{'':16}{'precision':>10}{'recall':>10}{'F1':>10}")
        for name, score in every.items():
            rates = "".join(f"{rate:10.4f}" for rate in (score.precision, score.recall, score.f1))
            lines.append(f"{name:16}{rates.replace('nan', '  –')}")
    return Summary(data, [*lines, f"Wrote {' and '.join(str(f) for f in files.values() if f)}"])
