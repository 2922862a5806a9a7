"""``claret segment``."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import attrs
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
    method_option,
    only_with,
)
from claret.io import image_stem, list_images, load, save, write_table
from claret_nuclei.io import open_labels, open_stack
from claret_nuclei.measure.evaluation import evaluate
from claret_nuclei.scribbles.features import TABLE_4_1
from claret_nuclei.scribbles.model import Model, select_features, train
from claret_nuclei.scribbles.selection import Round
from claret_nuclei.segmentation.pipeline import Segmentation, segment_series
from claret_nuclei.stack import Scene, Stack
from claret_nuclei.writing import object_table, write_frames


@command(output="The folder to write.", context_settings={"show_default": True})
@click.argument("images", nargs=-1, required=True, type=INPUT)
@image_options
@click.option("--channel", type=click.IntRange(0), help="That of the nuclei, from 0.")
@method_option
@click.option("--radius", type=POSITIVE, help="In the spacing's unit.  [default: found]")
@click.option("--dark", is_flag=True, help="The nuclei are darker than their surroundings.")
@click.option("--scribbles", type=INPUT, multiple=True, help="1 background, 2 object; per image.")
@click.option("--classifier", default="forest", help="For scribbles.")
@click.option("--select", type=click.IntRange(1, 56), help="Keep this many of 56 features.")
@click.option("--importance", type=click.Choice(["gini", "permutation"]), default="gini")
@click.option("--threshold", type=Number(0, 1), default=0.5, help="On the probability.")
@click.option("--save-model", type=FURTHER_OUTPUT, help="Store what the scribbles taught.")
@click.option("--model", "model_path", type=INPUT, help="Use a stored model.")
@click.option("--truth", type=INPUT, multiple=True, help="Labels to compare with; per image.")
def segment(
    images: tuple[Path, ...],
    out: Output,
    method: str,
    radius: float | None,
    dark: bool,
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

    IMAGES are TIFF, OME-TIFF, HDF5 or OME-Zarr, or a folder of images. Several count as consecutive
    frames.
    """
    if bool(scribbles) + bool(model_path) + (method != "default") > 1:
        raise InputError("Give only one of --scribbles, --model and --method")
    only_with("--scribbles", scribbles, "--save-model", "--select", "--classifier")
    only_with("--select", select, "--importance")
    only_with("--scribbles or --model", scribbles or model_path, "--threshold")
    if save_model:
        out.beside(save_model)
    stacks = _opened(images, reading)
    truths = _paired(list(stacks.values()), truth, "--truth")
    model, rounds = load(model_path, Model) if model_path else None, list[Round]()
    if scribbles:
        pairs = _paired(list(stacks.values()), scribbles, "--scribbles")
        examples = list(pairs), list(pairs.values())
        if select:
            rounds = select_features(*examples, keep=select, importance=importance, radius=radius)
        features = rounds[-1].features if rounds else TABLE_4_1
        model = train(*examples, classifier=classifier, features=features, radius=radius)

    stacks = _in_time_order(stacks)
    scenes = [scene for stack in stacks.values() for scene in stack.scenes]
    options = {"method": method, "model": model, "threshold": threshold, "radius": radius}
    found = iter(list(segment_series(scenes, dark=dark, **options)))
    results = {name: list(islice(found, stack.length("t"))) for name, stack in stacks.items()}
    rows = _rows(results, truths)
    method = "scribbles" if model else method
    with out.staged() as folder:
        folder.mkdir()
        for name, frames in results.items():
            write_frames(frames, Segmentation.labels, folder / f"{name}_labels.tif")
            if model:
                write_frames(frames, Segmentation.uncertainty, folder / f"{name}_uncertainty.tif")
        write_table(object_table(results), folder / "objects.csv")
        if truth:
            write_table(rows, folder / "evaluation.csv")
        if out.report:
            from claret_nuclei.report import nuclei_page

            nuclei_page(results, method, rows, rounds).write(folder / "report.html")
        if save_model:
            save(model, save_model)
    total = sum(row["nuclei"] for row in rows)
    lines = [
        *map(_line, rows[:20]),
        f"Wrote {total:,} nuclei of {len(rows)} frame(s) to {out.path}",
        *[f"Wrote the model {save_model}"] * bool(save_model),
    ]
    return Summary({"method": method, "nuclei": total, "frames": rows, "output": out.path}, lines)


def _opened(paths: Sequence[Path], reading: dict[str, Any]) -> dict[str, Stack]:
    """By the name that their output gets."""
    stacks: dict[str, Stack] = {}
    for path in (file for given in paths for file in list_images(given)):
        name = image_stem(path)
        if name.casefold() in map(str.casefold, stacks):
            raise InputError(f"{path}: two images would be written as {name}_labels.tif")
        stacks[name] = open_stack(path, **reading)
    return stacks


def _in_time_order(stacks: dict[str, Stack]) -> dict[str, Stack]:
    """Names that differ only in their numbers go by those: a shell lists t10 before t2."""
    if len({re.sub(r"\d+", "0", name) for name in stacks}) > 1:
        return stacks
    names = sorted(stacks, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
    return {name: stacks[name] for name in names}


def _paired(stacks: Sequence[Stack], paths: Sequence[Path], option: str) -> dict[Scene, Scene]:
    """The first file belongs to the first image, and so on."""
    if len(paths) > len(stacks):
        raise InputError(f"{option} is given {len(paths)} times, for {len(stacks)} image(s)")
    return {
        scene: labels
        for stack, path in zip(stacks, paths, strict=False)
        for scene, labels in zip(stack.scenes, open_labels(path, stack), strict=False)
    }


def _rows(
    results: dict[str, list[Segmentation]], truths: dict[Scene, Scene]
) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for name, frames in results.items():
        for frame in frames:
            row = {
                "image": name,
                "t": len(rows),
                "nuclei": len(frame.nuclei),
                "radius": frame.radius,
            }
            if truth := truths.get(frame.scene):
                row |= attrs.asdict(evaluate(frame.labels(), truth.read(), frame.scene.spacing))
            rows.append(row)
    return rows


def _line(row: dict[str, Any]) -> str:
    size = f" of radius {row['radius']:.3g}" if row["nuclei"] else ""
    score = f", F1 at IoU 0.5: {row['f1_iou50']:.3f}" if "f1_iou50" in row else ""
    return f"t = {row['t']}, {row['image']}: {row['nuclei']:,} nuclei{size}{score}"
