"""The report: typical values, maps, and fits with their residuals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from claret.errors import DISCLAIMER
from claret.io import Image
from claret.report import COLORS, Page
from claret_mrsi import add_lesions, add_map, draw_voxels, zoom_to
from claret_quantification.index import TumorIndex, tumor_index
from claret_quantification.overlays import explanation, leading_overlay
from claret_quantification.result import Curves, Flag, Quantification

_SLICES, _MAPS = 3, 6


def quantification_page(
    found: Quantification, name: str = "", anatomy: Image | None = None, choices: Sequence[str] = ()
) -> Page:
    """The report of a fit. That of a grid leads with its tumor index, spectra and lesions.

    Args:
        found: The fit.
        name: The scan's, for the title.
        anatomy: The image to draw the index on.
        choices: What was chosen in an export, as in `PairedScan.choices`.

    Returns:
        The page, not yet written.
    """
    page, ok = Page(f"Metabolites of {name}" if name else "Metabolites", DISCLAIMER), found.ok
    if found.scan and (index := tumor_index(found)):
        _add_index(page, found, index, anatomy)
    if found.scan:
        page.heading("The scan")
        page.bullets([*(f"{k}: {text}" for k, text in found.scan.description().items()), *choices])
    page.heading("The fit")
    counts = {flag.name.lower(): int(np.sum(found.flags == flag)) for flag in Flag if flag}
    flagged = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    page.tiles({"Usable voxels": (f"{ok.sum():,} of {ok.size:,}", flagged)} | _quality(found))
    for note in (*(found.scan.notes if found.scan else ()), *found.notes):
        page.notice(note)
    if not ok.any():
        page.notice("No voxel has a usable fit.", "bad")
    else:
        page.table(_medians(found), f"Medians of the usable voxels, in {found.unit}.")
    if ok.size > 1 and ok.any():
        order = np.argsort(-ok.sum(axis=(0, 1)), kind="stable")
        overlay = leading_overlay(found)
        for z in [overlay.focus()[2]] if overlay else sorted(order[:_SLICES]):
            sides = (
                "The letters mark the patient's sides."
                if found.scan and found.scan.affine is not None
                else "The scan states no position, so x runs to the right and y down."
            )
            with page.figure(f"Slice {z}. {sides} Flagged voxels are black.", 10, 4.6) as figure:
                _draw_maps(figure, found, z)
    for title, voxel in _examples(found).items():
        with page.figure(f"{title}: voxel {voxel}.", 10, 3.2) as figure:
            _draw_fit(figure.subplots(), found.curves_at(voxel))
    return page


def _add_index(page: Page, found: Quantification, index: TumorIndex, anatomy: Image | None) -> None:
    overlay = leading_overlay(found, anatomy)
    assert overlay is not None
    page.heading(overlay.title)
    if index.problem:
        page.notice(index.problem, "bad")
    if finding := overlay.finding():
        page.paragraph(finding)
    add_map(page, overlay, "Uncolored voxels are not judged, so they are unknown, not healthy.")
    if not index.problem:
        page.paragraph(explanation(index))
    add_lesions(page, overlay)


def _medians(found: Quantification) -> list[dict[str, str]]:
    return [
        {"Metabolite": row["name"], "Amplitude": f"{row['amplitude']:.3g} ± {row['sd']:.2g}"}
        | {"Ratio": _ratio_in_words(row)}
        for row in found.medians()
    ]


def _ratio_in_words(row: dict[str, Any]) -> str:
    if row.get("ratio_to") in (None, row["name"]) or np.isnan(row["ratio"]):
        return "–"
    return f"{row['ratio']:.2f} ± {row['ratio_sd']:.2f} × {row['ratio_to']}"


def _quality(found: Quantification) -> dict[str, str]:
    tiles = {
        "Median SNR": f"{found.median(found.snr):.1f}",
        "Median linewidth": f"{found.median(found.linewidth_hz):.1f} Hz",
    }
    return tiles if found.ok.any() else {}


def _examples(found: Quantification) -> dict[str, tuple[int, ...]]:
    """The usable voxels of median and of least SNR, and one for each kind of failure."""
    usable = np.argwhere(found.ok)[np.argsort(found.snr[found.ok])]
    chosen = {"A typical fit": usable[len(usable) // 2 :], "The weakest usable fit": usable[:-1]}
    for flag in (Flag.NOISE, Flag.BROAD, Flag.MISFIT):
        chosen[f"Flagged as {flag.name.lower()}"] = np.argwhere(found.flags == flag)
    return {title: tuple(voxels[0].tolist()) for title, voxels in chosen.items() if len(voxels)}


def _draw_maps(figure: Any, found: Quantification, z: int) -> None:
    ratios = found.ratios[-1:] if found.further_ratios else found.ratios[:1]
    sums_first = sorted(found.names, key=lambda name: "+" not in name)
    names = (sums_first if found.areas else found.names)[: _MAPS - len(ratios)]
    maps = {name: found.amplitude(name) for name in names}
    maps |= {f"{above}/{below}": found.ratio(above, below)[0] for above, below in ratios}
    maps |= {"Linewidth (Hz)": found.linewidth_hz, "Shift (ppm)": found.shift_ppm}
    filled = found.flags != Flag.EMPTY
    for place, (title, values) in enumerate(maps.items(), 1):
        shown = np.ma.masked_invalid(np.where(found.ok, values, np.nan))
        limits = (shown.min(), shown.max()) if shown.count() else (0, 1)
        scale, axes = ScalarMappable(Normalize(*limits), "viridis"), figure.add_subplot(2, 4, place)
        colors = scale.to_rgba(shown.ravel()).reshape(*shown.shape, 4)
        zoom_to(
            axes, draw_voxels(axes, colors, found.scan.affine if found.scan else None, z), filled
        )
        figure.colorbar(scale, ax=axes, shrink=0.8)
        axes.set_title(title, parse_math=False)


def _draw_fit(axes: Any, curves: Curves) -> None:
    residual = curves.measured - curves.fitted
    axes.plot(curves.ppm, curves.measured, color="0.35", linewidth=0.7, label="Measured")
    axes.plot(curves.ppm, curves.fitted, color=COLORS[1], linewidth=1.2, label="Fit")
    axes.plot(curves.ppm, curves.baseline, color=COLORS[0], linewidth=0.8, label="Baseline")
    below = curves.measured.min() - residual.max()
    axes.plot(curves.ppm, residual + below, color="0.65", linewidth=0.7, label="Residual")
    axes.set(xlabel="ppm", xlim=(curves.ppm.max(), curves.ppm.min()), yticks=[])
    axes.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1))
