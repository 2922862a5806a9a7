"""``claret segment``."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from claret import InputError
from claret.cli import (
    FURTHER_OUTPUT,
    INPUT,
    POSITIVE,
    Number,
    Output,
    Summary,
    command,
    image_options,
    only_with,
)
from claret.io import load, save, write_table
from claret_nuclei.batch.frames import Batch
from claret_nuclei.batch.listing import Listing
from claret_nuclei.batch.overview import Overview
from claret_nuclei.io import open_stack
from claret_nuclei.scribbles.features import TABLE_4_1
from claret_nuclei.scribbles.model import Model, select_features, train
from claret_nuclei.scribbles.selection import Round
from claret_nuclei.segmentation.pipeline import METHODS
from claret_nuclei.stack import ImageScene, SeveralChannels, Stack
from claret_nuclei.writing import fill_folder

_SIZE = "area or volume, in the spacing's unit."


@command(output="The folder to write.", context_settings={"show_default": True})
@click.argument("images", nargs=-1, required=True, type=INPUT)
@image_options
@click.option("--channel", type=click.IntRange(0), help="That of the nuclei, from 0.")
@click.option(
    "--batch/--frames",
    "independent",
    default=None,
    help="Independent images, or a movie's frames.  [default: by their names]",
)
@click.option(
    "--method", type=click.Choice(METHODS), default="default", help="paper: the thesis's."
)
@click.option("--radius", type=POSITIVE, help="In the spacing's unit.  [default: found]")
@click.option("--dark/--bright", default=None, help="How the nuclei look.  [default: found]")
@click.option(
    "--labels", type=INPUT, multiple=True, help="Measure these masks; per image, or a folder."
)
@click.option("--min-size", type=Number(0), help=f"The least {_SIZE}")
@click.option("--max-size", type=POSITIVE, help=f"The largest {_SIZE}")
@click.option("--exclude-border", is_flag=True, help="Leave out nuclei that touch the border.")
@click.option("--scribbles", type=INPUT, multiple=True, help="1 background, 2 object; per image.")
@click.option("--classifier", default="forest", help="For scribbles.")
@click.option("--select", type=click.IntRange(1, 56), help="Keep this many of 56 features.")
@click.option("--importance", type=click.Choice(["gini", "permutation"]), default="gini")
@click.option("--threshold", type=Number(0, 1), default=0.5, help="On the probability.")
@click.option("--save-model", type=FURTHER_OUTPUT, help="Store what the scribbles taught.")
@click.option("--model", "model_path", type=INPUT, help="Use a stored model.")
@click.option("--truth", type=INPUT, multiple=True, help="Labels to compare with; as --labels.")
def segment(
    images: tuple[Path, ...],
    out: Output,
    independent: bool | None,
    method: str,
    radius: float | None,
    dark: bool | None,
    labels: tuple[Path, ...],
    min_size: float | None,
    max_size: float | None,
    exclude_border: bool,
    scribbles: tuple[Path, ...],
    classifier: str,
    select: int | None,
    importance: str,
    threshold: float,
    save_model: Path | None,
    model_path: Path | None,
    truth: tuple[Path, ...],
    **reading: Any,
) -> Summary:
    """Find and measure the nuclei in 2D or 3D IMAGES or time series.

    IMAGES are files of fluorescence or of stained sections, or folders of them, such as a plate
    with a subfolder per well.
    """
    if sum(map(bool, (labels, scribbles, model_path, method != "default"))) > 1:
        raise InputError("Give only one of --labels, --scribbles, --model and --method")
    only_with("--scribbles", scribbles, "--save-model", "--select", "--classifier")
    only_with("--select", select, "--importance")
    only_with("--scribbles or --model", scribbles or model_path, "--threshold")
    only_with("segmenting, not with --labels", not labels, "--radius", "--dark")
    if min_size and max_size and min_size > max_size:
        raise InputError(f"--min-size {min_size:g} is above --max-size {max_size:g}")
    if save_model:
        out.beside(save_model)
    listing = Listing.of(images, independent)
    batch = Batch(listing, partial(_opened, reading=reading, has_labels=bool(labels)))
    truths = batch.labels_of(listing.paired(truth, "--truth"))
    model, rounds = load(model_path, Model) if model_path else None, list[Round]()
    if scribbles:
        pairs = batch.labels_of(listing.paired(scribbles, "--scribbles"))
        if unused := batch.skipped.keys() & listing.paired(scribbles, "--scribbles"):
            raise InputError(batch.skipped[min(unused)])
        model, rounds = _learned(pairs, classifier, select, importance, radius)
    if labels:
        found = batch.measured(batch.labels_of(listing.paired(labels, "--labels")))
    else:
        options = {"method": method, "model": model, "threshold": threshold}
        found = batch.segmented(options | {"radius": radius, "dark": dark})
    limits = {"min_size": min_size, "max_size": max_size, "exclude_border": exclude_border}
    frames = batch.frames(found, {name: value for name, value in limits.items() if value}, truths)
    overview = Overview(batch, frames)
    with out.staged() as folder:
        fill_folder(overview.by_image(), folder, out.path)
        write_table(overview.images(), folder / "images.csv")
        if scores := overview.evaluations():
            write_table(scores, folder / "evaluation.csv")
        if out.report:
            from claret_nuclei.report import nuclei_page

            nuclei_page(overview, rounds).write(folder / "report.html")
        if save_model:
            save(model, save_model)
    lines = [
        *overview.lines(),
        f"Wrote {overview.total:,} nuclei of {len(frames)} frame(s) to {out.path}",
        *([f"Wrote the model {save_model}"] if save_model else []),
    ]
    method = "labels" if labels else "scribbles" if model else method
    return Summary({"method": method, **overview.as_json(), "output": out.path}, lines)


def _opened(path: Path, reading: dict[str, Any], has_labels: bool) -> Stack:
    """Given masks need no channel of the nuclei: all channels are measured."""
    try:
        return open_stack(path, **reading)
    except SeveralChannels:
        if not has_labels or reading["channel"] is not None:
            raise
        return open_stack(path, **dict[str, Any](reading, channel=0))


def _learned(
    pairs: dict[ImageScene, ImageScene],
    classifier: str,
    keep: int | None,
    importance: str,
    radius: float | None,
) -> tuple[Model, list[Round]]:
    examples, rounds = (list(pairs), list(pairs.values())), list[Round]()
    if keep:
        rounds = select_features(*examples, keep=keep, importance=importance, radius=radius)
    features = rounds[-1].features if rounds else TABLE_4_1
    return train(*examples, classifier=classifier, features=features, radius=radius), rounds
