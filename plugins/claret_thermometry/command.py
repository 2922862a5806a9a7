"""``claret thermal``."""

from pathlib import Path
from typing import Any

import attrs
import click
import numpy as np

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
from claret.errors import DISCLAIMER, listed, naming
from claret.io import Image, write_image, write_table
from claret_thermometry.analysis import LETHAL_CEM43, HotSpot, analyze
from claret_thermometry.bioheat import TISSUES
from claret_thermometry.detection.paper import PaperMethod, inlier_detection_score
from claret_thermometry.io import read_region, read_series
from claret_thermometry.phase import TURNS
from claret_thermometry.series import BODY_C, Heating, Verdict

_PLAN = PaperMethod()


@command(output="The folder to write.", epilog=DISCLAIMER, context_settings={"show_default": True})
@click.argument("series", type=INPUT)
@click.option(
    "--heating",
    nargs=2,
    type=Number(),
    required=True,
    metavar="START END",
    help="Seconds from the first frame.",
)
@click.option("--magnitude", type=INPUT, help="The anatomy, on the series' grid.")
@click.option(
    "--reference", type=INPUT, help="A mask of tissue that stays unheated, for the drift."
)
@image_options
@method_option
@click.option("--tissue", type=click.Choice(list(TISSUES)), default="brain")
@click.option(
    "--target",
    nargs=3,
    type=Number(),
    metavar="X Y Z",
    help="Voxel indices.  [default: the hottest spot]",
)
@click.option("--frame-time", "frame_time_s", type=POSITIVE, help="Seconds between frames.")
@click.option(
    "--echo-time", "echo_time_ms", type=Number(0.5, 1000), help="In ms. The series is then phase."
)
@click.option("--field", "field_t", type=Number(0.01, 30), help="In tesla, for phase.")
@click.option("--phase-unit", type=click.Choice(list(TURNS)), help="If the range does not show it.")
@click.option(
    "--baseline",
    "baseline_c",
    type=Number(-50, 100),
    default=BODY_C,
    help="°C at the first frame of phase or rises.",
)
@click.option("--invert", is_flag=True, help="For phase of the opposite sign.")
@click.option(
    "--planned",
    nargs=2,
    type=POSITIVE,
    default=(_PLAN.planned_rise_c, _PLAN.planned_width_mm),
    metavar="RISE WIDTH",
    help="For paper: °C, and the focus's deviation in mm.",
)
@click.option(
    "--thresholds",
    nargs=2,
    type=Number(0, 1),
    default=(_PLAN.low, _PLAN.high),
    metavar="LOW HIGH",
    help="For paper.",
)
def thermal(
    series: Path,
    out: Output,
    heating: tuple[float, float],
    method: str,
    tissue: str,
    target: tuple[float, float, float] | None,
    reference: Path | None,
    planned: tuple[float, float],
    thresholds: tuple[float, float],
    **reading: Any,
) -> Summary:
    """Class each pixel of a temperature or phase SERIES: heat, doubtful, too noisy or not heat.

    SERIES is NIfTI, HDF5, DICOM or any other image format.
    """
    only_with("--method paper", method == "paper", "--planned", "--thresholds")
    only_with("the default method", method == "default", "--reference")
    maps, sonication = read_series(series, **reading), Heating(*heating)
    paper = PaperMethod(*planned, *thresholds) if method == "paper" else None
    unheated = read_region(reference, maps) if reference else None
    with naming(series):
        analysis = analyze(maps, sonication, TISSUES[tissue], paper, target, unheated)
    spots, dose = analysis.spot_records(), analysis.dose()
    ablated_ml = float(np.sum(dose >= LETHAL_CEM43) * maps.voxel_ml)
    with out.staged() as folder:
        folder.mkdir()
        write_image(Image(analysis.classes, maps.affine), folder / "classes.nii.gz")
        write_image(Image(dose, maps.affine), folder / "cem43.nii.gz")
        corrected = Image(analysis.celsius, maps.affine).with_times(analysis.times_s)
        write_image(corrected, folder / "temperature.nii.gz")
        columns = [field.name for field in attrs.fields(HotSpot)][:-2]
        write_table(
            {name: [spot[name] for spot in spots] for name in columns}, folder / "spots.csv"
        )
        if out.report:
            from claret_thermometry.report import thermal_page

            thermal_page(maps, sonication, analysis, dose).write(folder / "report.html")
    pixels = {each.name.lower(): int(np.sum(analysis.classes == each)) for each in Verdict}
    score = inlier_detection_score(analysis.classes == Verdict.HEAT, maps.celsius)
    data: dict[str, Any] = {
        "method": method,
        "spots": spots,
        "pixels": pixels,
        "noise_c": analysis.noise_c,
    }
    data |= {"volume_above_240_cem43_ml": ablated_ml, "notes": analysis.notes}
    line = (
        "({x}, {y}, {z}): {peak_c:.1f} °C, a rise of {rise_c:.1f}, {diameter_mm:.1f} mm wide, "
        "{distance_mm:.1f} mm from the target"
    )
    lines = [
        *([f"Blank frames, left out: {listed(maps.blank)}"] if maps.blank else []),
        f"Hot spots: {len(spots)}",
        *(f"  {line.format(**spot)}" for spot in spots[:20]),
        "Pixels: "
        + ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in pixels.items()),
        f"Above {LETHAL_CEM43:g} CEM43: {ablated_ml:.3g} mL",
        *analysis.notes,
        f"Wrote {out.path}. {DISCLAIMER}",
    ]
    return Summary(
        data | {"blank_frames": maps.blank, "inlier_detection_score": score, "output": out.path},
        lines,
    )
