"""``claret angio``."""

from pathlib import Path
from typing import Any

import attrs
import click

from claret import InputError
from claret.cli import (
    FURTHER_OUTPUT,
    INPUT,
    POSITIVE,
    Output,
    Summary,
    command,
    method_option,
)
from claret.errors import DISCLAIMER
from claret.io import list_images
from claret_angiography.io import is_en_face
from claret_angiography.jobs import EnFaceJob, VolumeJob


@command(output="The folder to write.", epilog=DISCLAIMER)
@click.argument("source", metavar="INPUT", type=INPUT)
@method_option
@click.option("--labels", type=INPUT, help="(position, z, x): 0 unlabeled, 1 background, 2 vessel.")
@click.option("--classifier", help="To train on the labels.  [default: logistic-regression]")
@click.option("--model", type=INPUT, help="Use a saved model. Labels then only score it.")
@click.option("--save-model", type=FURTHER_OUTPUT, help="Save what was learned from the labels.")
@click.option("--pixel-size", type=POSITIVE, metavar="UM", help="Of square en face pixels, in µm.")
@click.option(
    "--spacing", nargs=2, type=POSITIVE, metavar="Y X", help="Between rows and columns, in µm."
)
@click.option("--axes", help="The file's order of position, repeat, z and x.  [default: przx]")
@click.option("--dataset", help="The array to read from a file that holds several.")
@click.option("--repeats", type=click.IntRange(2), help="Frames per position in a plain stack.")
@click.option("--structure", type=INPUT, help="The structure volume. INPUT is then ready flow.")
@click.option("--spectra", is_flag=True, help="INPUT holds spectra, even in wavenumber.")
@click.option("--masked-volume", is_flag=True, help="Also write the masked flow.")
@click.option(
    "--stripes",
    type=click.Choice(["rows", "columns", "none"]),
    help="What stripes run along in en face images.  [default: rows]",
)
def angio(source: Path, out: Output, pixel_size: float | None, **options: Any) -> Summary:
    """Clean an OCT angiogram and measure its vessels.

    INPUT is a volume of repeated B-frames (NPY, HDF5, MAT or TIFF), an en face image, or a folder
    of en face images.
    """
    if pixel_size and options["spacing"]:
        raise InputError("Give --pixel-size or --spacing, not both")
    if pixel_size:
        options["spacing"] = pixel_size, pixel_size
    flat = list_images(source) != [source] or is_en_face(source, options["dataset"])
    job = EnFaceJob if flat else VolumeJob
    given = {name: value for name, value in options.items() if value}
    if stray := sorted(given.keys() - attrs.fields_dict(job).keys()):
        kind = "en face images" if flat else "volumes"
        raise InputError(f"{source}: --{stray[0].replace('_', '-')} does not apply to {kind}")
    return job(source, **given).run(out)
