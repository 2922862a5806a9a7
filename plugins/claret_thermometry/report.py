"""The report: the raw map, the threshold mask and the classes, and each spot's course."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap

from claret import Array
from claret.errors import DISCLAIMER
from claret.report import COLORS, Page, draw_image
from claret_thermometry.analysis import LETHAL_CEM43, Analysis
from claret_thermometry.detection.paper import THRESHOLD_C
from claret_thermometry.series import Heating, Series, Verdict

_CLASS_COLORS = ListedColormap(["#00000000", COLORS[1], "#f0e442", f"{COLORS[5]}55"])
_SLICES_SHOWN, _SPOTS_SHOWN = 3, 6


def thermal_page(series: Series, heating: Heating, analysis: Analysis, dose: Array) -> Page:
    """The page, not yet written. `dose` is that of the analysis."""
    page = Page("MR thermometry", f"{DISCLAIMER} Do not steer a treatment by it.")
    counts = np.bincount(analysis.classes.ravel(), minlength=4)
    ablated_ml = np.sum(dose >= LETHAL_CEM43) * series.voxel_ml
    hottest = f"{max(spot.peak_c for spot in analysis.spots):.1f} °C" if analysis.spots else "–"
    page.tiles(
        {
            "Hot spots": str(len(analysis.spots)),
            "Highest reading in one": hottest,
            f"Above {LETHAL_CEM43:g} CEM43": f"{ablated_ml:.3g} mL",
            "Doubtful pixels": f"{counts[Verdict.DOUBTFUL]:,}",
            "Too noisy to tell": f"{counts[Verdict.TOO_NOISY] / counts.sum():.0%}",
        }
    )
    if analysis.noise_c is None:
        page.notice(
            "The published method hides spots that are hotter, weaker or wider than planned.", "bad"
        )
    for note in analysis.notes:
        page.notice(note, "bad")
    slices = list(dict.fromkeys(spot.z for spot in analysis.spots)) or [
        analysis.classes.shape[2] // 2
    ]
    for z in slices[:_SLICES_SHOWN]:
        caption = f"Slice {z}. Orange is heat, yellow doubtful, and blue too noisy to tell."
        with page.figure(caption, 10, 3.5) as figure:
            _draw_maps(figure, series, analysis, z)
    if analysis.spots:
        page.table(analysis.spot_records(), "Hot spots. The diameter is at half the height.")
        with page.figure(
            "The readings less the drift, and their course without noise. The heating is shaded.",
            10,
            2.6,
        ) as figure:
            _draw_courses(figure, heating, analysis)
    return page


def _draw_maps(figure: Any, series: Series, analysis: Analysis, z: int) -> None:
    raw, threshold, ours = figure.subplots(1, 3)
    highest, spacing = np.fmax.reduce(analysis.celsius[:, :, z], axis=2), series.pixel_mm[::-1]
    top = max([THRESHOLD_C + 4, *(spot.peak_c for spot in analysis.spots)])

    def draw(axes: Any, image: Array, **style: Any) -> Any:
        return draw_image(axes, image.T, spacing, origin="lower", interpolation="nearest", **style)

    baseline = np.nanmedian(series.celsius[..., 0])
    figure.colorbar(
        draw(raw, highest, cmap="inferno", vmin=baseline, vmax=top), ax=raw, label="°C", shrink=0.8
    )
    raw.set_title("Highest reading, less the drift")
    masks = {
        f"Above {THRESHOLD_C:g} °C": highest > THRESHOLD_C,
        "Classes": analysis.classes[:, :, z],
    }
    for axes, (title, mask) in zip((threshold, ours), masks.items(), strict=True):
        draw(
            axes, np.zeros_like(highest) if series.magnitude is None else series.magnitude[:, :, z]
        )
        draw(axes, mask.astype(np.uint8), cmap=_CLASS_COLORS, vmin=0, vmax=3)
        axes.set_title(title)


def _draw_courses(figure: Any, heating: Heating, analysis: Analysis) -> None:
    spots, times = analysis.spots[:_SPOTS_SHOWN], analysis.times_s
    for axes, spot in zip(
        figure.subplots(1, max(len(spots), 3), squeeze=False)[0], [*spots, None, None], strict=False
    ):
        if spot is None:
            axes.remove()
            continue
        axes.axvspan(heating.start_s, min(heating.end_s, times[-1]), color="0.93")
        axes.plot(times, spot.measured_c, ".", times, spot.fitted_c)
        axes.set(title=f"({spot.x}, {spot.y}, {spot.z})", xlabel="s")
    figure.axes[0].set_ylabel("°C")
