"""``claret track``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from claret.cli import (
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
    from claret_tracking.solvers.paper import PaperTracker
    from claret_tracking.tracker import Tracker

_FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx"], "table"),
    **dict.fromkeys([".geff", ".zarr"], "geff"),
    **dict.fromkeys([".nwk", ".newick"], "newick"),
    ".npz": "napari",
    ".ctc": "ctc",
}


@command(
    output="A table (.csv), GEFF (.geff), napari's arrays (.npz), Newick (.nwk), or without an "
    "ending a Cell Tracking Challenge folder.",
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
@click.option("--image", type=INPUT, help="Images to show in the report.")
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
    **settings: Any,
) -> Summary:
    """Link the cells in INPUT into lineages.

    INPUT is a table with the columns id, t, [z,] y and x, or label images as a stack or a folder.
    """
    from claret.io import is_image
    from claret_tracking.evaluation import evaluate
    from claret_tracking.io.label_images import ImageSequence, LabelSeries
    from claret_tracking.io.tables import DetectionTable

    tracker, (form, stem) = _tracker(method, settings), _format(out.path)
    beside = out.report and form != "ctc"
    report = out.beside(out.path.with_name(f"{stem}.html")).path if beside else None
    only_with("label images", is_image(source) or image, "--axes", "--dataset", "--channel")
    reading: dict[str, Any] = {"axes": axes, "dataset": dataset, "channel": channel}
    labels = LabelSeries.open(source, **reading) if is_image(source) else None
    table = labels.measure(spacing or ()) if labels else DetectionTable.read(source, spacing or ())
    true = DetectionTable.read_lineage(truth, () if labels else spacing or ()) if truth else None
    backdrop = (
        ImageSequence.open(image, **({"channel": 0} if labels else reading)) if image else labels
    )
    lineage = tracker.track(table.detections)
    with naming(truth):
        scores = evaluate(lineage, true, match_distance) if true else None
    with out.staged() as path:
        _write(form, path, table, lineage, labels)
        if out.report:
            from claret.io import staged
            from claret_tracking.report import report_page

            with staged(report := report or out.path / "report.html") as page:
                report_page(source.name, table, lineage, scores, backdrop).write(page)
    return _summary(table, lineage, scores, {"output": out.path, "report": report})


def _tracker(method: str, settings: dict[str, Any]) -> "Tracker | PaperTracker":
    from claret_tracking.solvers.paper import PaperTracker
    from claret_tracking.tracker import Tracker

    tracker = PaperTracker() if method == "paper" else Tracker()
    given = {name: value for name, value in settings.items() if value not in (None, ())}
    if foreign := [name for name in given if name not in tracker.parameters()]:
        option = foreign[0].replace("_", "-").removesuffix("s")
        raise InputError(f"--{option} does not apply to --method {method}")
    return tracker.replace(**given)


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
    form: str, path: Path, table: "DetectionTable", lineage: "Lineage", labels: "LabelSeries | None"
) -> None:
    from claret.io import write_table
    from claret_tracking.io import exports

    match form:
        case "table":
            write_table(table.tracked(lineage), path)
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
