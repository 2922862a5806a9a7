"""The page: outlines over the image, the raters, and the reference."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.lines import Line2D

from claret import Array
from claret.report import COLORS, Page, color, draw_image, draw_outlines
from claret_fusion.findings import MEASURES, Findings
from claret_fusion.fusion import Fusion
from claret_fusion.panel import Box, Panel, marked_box
from claret_fusion.rater_performance import Interval
from claret_fusion.votes import UNRATED, Votes

_OUTLINED, _PLOTTED = 6, 40
_MARGIN = 12
_CONSENSUS, _REFERENCE = "#f0e442", "#00e5ff"
_TITLES = {"ccr": "CCR", "auc": "AUC"}


def write_report(
    findings: Findings, path: Path, images: Sequence[Array] = (), nifti: bool = False
) -> None:
    """The first of `images` lies under the outlines. NIfTI's first axis is drawn left to right."""
    ratings, sizes = findings.ratings, list(findings.sizes.values())
    page = Page("Consensus", f"Method: {findings.method}")
    tiles = {"Raters": str(len(ratings.raters))} if ratings else {}
    if isinstance(ratings, Votes):
        tiles |= {"Items": f"{len(ratings.items):,}", "Votes": f"{len(ratings.item):,}"}
    else:
        tiles["Marked voxels"] = f"{sum(sizes[1:]):,}"
    scores = findings.headline_scores()
    page.tiles(tiles | {_TITLES.get(k, k.capitalize()): f"{v:.3f}" for k, v in scores.items()})
    if isinstance(ratings, Votes):
        with page.figure("How sure the consensus is of each item", 9, 2.5) as figure:
            axes = figure.subplots()
            axes.hist(findings.fusion.table.max(axis=1).clip(0, 1), 40, range=(0, 1))
            axes.set(xlabel="Probability of the chosen label", ylabel="Items")
    else:
        _outlines(page, findings, images, nifti)
    if findings.raters:
        _raters(page, findings)
    if findings.scores:
        page.heading("Against the reference")
        rows = [{"label": label, **each} for label, each in findings.scores.items()]
        page.table(rows, "Each label against the rest")
    if findings.fusion.bounds:
        with page.figure("The evidence bound of the variational inference", 9, 2.5) as figure:
            axes = figure.subplots()
            for trace in findings.fusion.bounds:
                axes.plot(range(1, len(trace) + 1), trace)
            axes.set(xlabel="Iteration", ylabel="Bound on the log evidence")
    page.write(path)


def _outlines(page: Page, findings: Findings, images: Sequence[Array], nifti: bool) -> None:
    fusion, panel = (
        findings.fusion,
        findings.ratings if isinstance(findings.ratings, Panel) else None,
    )
    window, axis = _window(fusion, panel, nifti)
    fusion, panel = fusion.cropped(window), panel and panel.cropped(window)
    probability = fusion.probability()
    spacing = tuple(size for n, size in enumerate(findings.spacing) if n != axis)[
        :: -1 if nifti else 1
    ]

    def cut(volume: Array) -> Array:
        plane = volume if axis is None else volume.squeeze(axis)
        return plane.T[::-1] if nifti else plane

    drawn = {"consensus": (cut(fusion.labels), _CONSENSUS)}
    if findings.reference is not None:
        drawn["reference"] = (cut(np.nan_to_num(findings.reference[window])), _REFERENCE)
    where = "" if axis is None else f" Slice {window[axis].start} of axis {axis}."
    under = "the first image" if images else "the probability"
    with page.figure(f"Outlines over {under}.{where}", 10, 3.8 if panel else 5) as figure:
        every = list(figure.subplots(1, 4 if panel else 2))
        for axes in every[: 2 if panel else 1]:
            draw_image(axes, cut(images[0][window] if images else probability), spacing)
        keys = [Line2D([], [], color=shade) for _, shade in drawn.values()]
        names, maps = list(drawn), {"Probability": (probability, 1.0)}
        if panel:
            axes = every.pop(0)
            axes.set_title(
                "Raters" if len(panel.raters) <= _OUTLINED else f"First {_OUTLINED} raters"
            )
            for number, codes in enumerate(panel.codes[:_OUTLINED]):
                draw_outlines(axes, cut(np.where(codes == UNRATED, 0, codes)), color(number))
                keys.append(Line2D([], [], color=color(number)))
                names.append(panel.raters[number])
            disagreement = panel.disagreement()
            maps["Share of dissenting votes"] = (disagreement, max(0.5, float(disagreement.max())))
        every[0].set_title("Consensus")
        for mask, shade in drawn.values():
            draw_outlines(every[0], mask, shade)
        for axes, (title, (values, top)) in zip(every[1:], maps.items(), strict=True):
            shown = draw_image(axes, cut(values), spacing, cmap="magma", vmin=0, vmax=top)
            figure.colorbar(
                shown, cax=axes.inset_axes((0, -0.08, 1, 0.04)), orientation="horizontal"
            )
            axes.set_title(title)
        figure.legend(keys, names, loc="outside lower center", ncols=4)


def _window(fusion: Fusion, panel: Panel | None, nifti: bool) -> tuple[Box, int | None]:
    """The surroundings of the marks. Of a volume, the slice with the most, and its axis."""
    box, shape = panel.box if panel else marked_box([fusion.labels]), fusion.shape
    window = [
        slice(max(part.start - _MARGIN, 0), min(part.stop + _MARGIN, length))
        for part, length in zip(box, shape, strict=True)
    ]
    if len(shape) == 2:
        return tuple(window), None
    axis = int(np.argmin(shape)) if 1 in shape else 2 if nifti else 0
    marks = np.moveaxis((fusion.table.argmax(axis=1) > 0)[fusion.index], axis, 0).sum(axis=(1, 2))
    fullest = fusion.box[axis].start + int(marks.argmax())
    window[axis] = slice(fullest, fullest + 1)
    return tuple(window), axis


def _raters(page: Page, findings: Findings) -> None:
    page.heading("Raters")
    bias = (
        "the rater's share of votes for the label, less the consensus's share"
        if isinstance(findings.ratings, Votes)
        else "how far the outline lies outside the consensus on average, in the unit of the spacing"
    )
    page.paragraph(f"Raters are measured against the consensus, not the truth. Bias is {bias}.")
    shown = findings.raters[:_PLOTTED]
    several = len({each.label for each in shown}) > 1
    part = "" if len(shown) == len(findings.raters) else f", for the table's first {_PLOTTED} rows"
    with page.figure(f"Estimates with 95% intervals{part}", 9, 0.9 + 0.2 * len(shown)) as figure:
        every = figure.subplots(1, 3, sharey=True)
        for axes, name in zip(every, MEASURES, strict=True):
            found, rows = [getattr(each, name) for each in shown], range(len(shown))
            axes.hlines(rows, [f.low for f in found], [f.high for f in found], COLORS[0])
            axes.plot([f.value for f in found], rows, "o", markersize=4)
            axes.set_title(name.capitalize())
            axes.ticklabel_format(axis="x", useOffset=False)
            axes.locator_params(axis="x", nbins=3)
        every[2].axvline(0, color="#999999", linewidth=0.8)
        names = [each.rater[-40:] + f", label {each.label}" * several for each in shown]
        every[0].set_yticks(range(len(shown)), names)
        every[0].set_ylim(len(shown) - 0.5, -0.5)
    table = [
        {"rater": each.rater, "label": each.label}
        | {name: _interval(getattr(each, name), name == "specificity") for name in MEASURES}
        for each in findings.raters
    ]
    page.table(table, "Raters, with 95% intervals")


def _interval(found: Interval, near_one: bool) -> str:
    value, low, high = (
        f"{x:.{5 if near_one else 3}f}" for x in (found.value, found.low, found.high)
    )
    if np.isnan(found.value):
        return "–"
    return value if np.isnan(found.low) else f"{value} ({low} to {high})"
