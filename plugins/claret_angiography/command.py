"""``claret angio``."""

from pathlib import Path
from typing import Any

import attrs
import click

from claret.cli import (
    FURTHER_OUTPUT,
    INPUT,
    POSITIVE,
    Output,
    Summary,
    command,
    image_options,
    method_option,
    only_with,
)
from claret.errors import DISCLAIMER, naming
from claret.io import list_images
from claret_angiography.en_face.thresholds import LOCAL, THRESHOLDS
from claret_angiography.io import is_en_face
from claret_angiography.jobs import AngioJob, EnFaceJob, VolumeJob


@command(output="The folder to write.", epilog=DISCLAIMER)
@click.argument("source", metavar="INPUT", type=INPUT)
@method_option
@click.option("--labels", type=INPUT, help="(position, z, x): 0 unlabeled, 1 background, 2 vessel.")
@click.option("--classifier", help="To train on the labels.  [default: logistic-regression]")
@click.option("--model", type=INPUT, help="Use a saved model. Labels then only score it.")
@click.option("--save-model", type=FURTHER_OUTPUT, help="Save what was learned from the labels.")
@click.option("--pixel-size", type=POSITIVE, metavar="UM", help="Of square en face pixels, in µm.")
@image_options
@click.option("--repeats", type=click.IntRange(2), help="Frames per position in a plain stack.")
@click.option("--structure", type=INPUT, help="The structure volume. INPUT is then ready flow.")
@click.option("--spectra", is_flag=True, help="INPUT holds spectra, even in wavenumber.")
@click.option("--masked-volume", is_flag=True, help="Also write the masked flow.")
@click.option(
    "--stripes",
    type=click.Choice(["rows", "columns", "none"]),
    help="What stripes run along in en face images.  [default: rows]",
)
@click.option("--threshold", type=click.Choice(THRESHOLDS), help="For en face images.")
@click.option(
    "--radius", type=click.IntRange(1, 200), help="Of a local threshold, in pixels.  [default: 15]"
)
@click.option("--regions", type=INPUT, help="A label image of regions to measure one by one.")
@click.option("--eye", type=click.Choice(["left", "right"]), help="Names the sectors' sides.")
@click.option(
    "--slab",
    nargs=2,
    type=click.IntRange(0),
    multiple=True,
    metavar="FROM TO",
    help="Also measure these depths of a volume, in pixels; may be repeated.",
)
@click.option("--slab-from", type=click.Choice(["surface", "top"]), help="[default: surface]")
def angio(source: Path, out: Output, pixel_size: float | None, **options: Any) -> Summary:
    """Clean an OCT angiogram and measure its vessels.

    INPUT is a volume of repeated B-frames (NPY, HDF5, MAT or TIFF), an en face image, or a folder
    of en face images. The --axes of a volume are p (position), r (repeat), z and x, by default in
    this order. --spacing is that of the en face pixels, in µm.
    """
    only_with("no --spacing", not options["spacing"], "--pixel-size")
    only_with(
        "--labels, and no --model",
        options["labels"] and not options["model"],
        "--classifier",
        "--save-model",
    )
    only_with("a local --threshold", options["threshold"] in LOCAL, "--radius")
    only_with("--slab", options["slab"], "--slab-from")
    options["spacing"] = (pixel_size, pixel_size) if pixel_size else (options["spacing"] or ())[-2:]
    flat = list_images(source) != [source] or is_en_face(source, options["dataset"])
    with naming(source):
        only_with("en face images", flat, *_options_of(EnFaceJob))
        only_with("a volume", not flat, *_options_of(VolumeJob))
    job = EnFaceJob if flat else VolumeJob
    return job(source, **{name: value for name, value in options.items() if value}).run(out)


def _options_of(job: type[AngioJob]) -> list[str]:
    return [
        f"--{field.name.replace('_', '-')}" for field in attrs.fields(job) if not field.inherited
    ]
