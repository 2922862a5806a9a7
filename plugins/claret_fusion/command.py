"""``claret fuse``."""

import tomllib
from typing import Any, Literal

import click

from claret import InputError, create
from claret.cli import FURTHER_OUTPUT, INPUT, Output, Summary, command, image_options, only_with

_OF_MASKS = "--save-model", "--stack", "--unrated", "--skipped-slices"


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


@command(output="The consensus: an image, a table for votes, or a folder for a cohort.")
@click.argument("inputs", nargs=-1, type=INPUT, metavar="MASK... | VOTES | COHORT")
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
@click.option("--subfolders", type=click.Choice(["cases", "raters"]), help="Of a cohort.")
def fuse(
    out: Output,
    method: str | None,
    subfolders: Literal["cases", "raters"] | None,
    settings: dict[str, Any],
    **options: Any,
) -> Summary:
    """Make one segmentation from several raters' MASKs, or one labeling from a table of VOTES.

    Masks are label images of any format, or one stack with the raters along a fourth axis.
    The table has the columns item, rater (or worker) and label. A COHORT is a folder with a
    subfolder of masks per case, or a table with the columns case, rater and mask.
    """
    from claret.io import TABLE_SUFFIXES
    from claret_fusion.cohorts.files import is_cohort, list_cohort
    from claret_fusion.run import FuseRun

    inputs, model = options["inputs"], options["model"]
    if not (inputs or (model and options["images"])) or (inputs and model):
        raise InputError("Give masks, a table of votes, a cohort, or --model with --image")
    fuser = create("fuser", method or "auto").replace(**settings)
    cohort = len(inputs) == 1 and is_cohort(inputs[0])
    votes = not cohort and any(path.name.lower().endswith(TABLE_SUFFIXES) for path in inputs)
    maps = "--probability", "--class-probabilities", "--disagreement"
    only_with("raters", not model, "--method", "--set", "--disagreement", "--raters", *_OF_MASKS)
    only_with("masks", not votes, *maps, "--image", "--spacing", "--axes", "--dataset", *_OF_MASKS)
    only_with("one case", not cohort, *maps, "--image", "--reference", "--raters", "--stack")
    only_with("a cohort", cohort, "--subfolders")
    only_with("a method that learns from images", fuser.uses_images and not cohort, "--save-model")
    if cohort:
        from claret_fusion.cohorts.run import CohortRun

        reading = {
            name: options[name]
            for name in ("spacing", "axes", "dataset", "unrated", "skipped_slices")
        }
        return CohortRun(list_cohort(inputs[0], subfolders), fuser, reading).run(out)
    return FuseRun(out, fuser, **options).run()
