"""``claret fuse``."""

import tomllib
from typing import Any

import click

from claret import InputError, create
from claret.cli import FURTHER_OUTPUT, INPUT, Output, Summary, command, image_options


def _settings(
    context: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, Any]:
    settings = {}
    for name, _, text in (pair.partition("=") for pair in pairs):
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        settings[name.replace("-", "_")] = value
    return settings


@command(output="The consensus: an image, or a table for votes. Its report is written beside it.")
@click.argument("inputs", nargs=-1, type=INPUT, metavar="MASK... | VOTES")
@click.option("--method", help="A fuser from `claret plugins list`.  [default: auto]")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_settings,
    help="A parameter of the method; may be repeated.",
)
@click.option("--image", "images", multiple=True, type=INPUT, help="One modality; may be repeated.")
@click.option("--reference", "--truth", type=INPUT, help="A true mask or table to compare with.")
@click.option("--probability", type=FURTHER_OUTPUT, help="Write the probability of being marked.")
@click.option(
    "--class-probabilities", type=FURTHER_OUTPUT, help="Write a stack of one map per label."
)
@click.option("--disagreement", type=FURTHER_OUTPUT, help="Write the share of dissenting votes.")
@click.option("--raters", type=FURTHER_OUTPUT, help="Write the table of the raters' performance.")
@click.option(
    "--save-model", type=FURTHER_OUTPUT, help="Write what the method learned from the images."
)
@click.option("--model", type=INPUT, help="Segment the images with a saved model, without masks.")
@click.option("--stack", is_flag=True, help="The one file holds 2D masks of several raters.")
@image_options
@click.option("--unrated", type=int, help="The value that marks what a rater skipped.")
@click.option("--skipped-slices", type=int, metavar="AXIS", help="Blank slices are unrated.")
def fuse(out: Output, method: str | None, settings: dict[str, Any], **options: Any) -> Summary:
    """Make one segmentation from several raters' MASKs, or one labeling from a table of VOTES.

    Masks are NIfTI, TIFF or PNG label images, or one stack with the raters along a fourth axis.
    The table has the columns item, rater (or worker) and label.
    """
    from claret_fusion.run import FuseRun

    if options["model"] and (options["inputs"] or method or settings or not options["images"]):
        raise InputError("--model goes with --image, and without masks, --method or --set")
    if not options["model"] and not options["inputs"]:
        raise InputError("Give masks, a table of votes, or --model with --image")
    fuser = create("fuser", method or "auto").replace(**settings)
    return FuseRun(out, fuser, **options).run()
