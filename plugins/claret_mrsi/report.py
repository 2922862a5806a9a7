"""The folder that ``claret predict`` writes for a scan."""

import base64
import re
import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from claret import Array
from claret.errors import DISCLAIMER
from claret.io import Image, write_image, write_table
from claret.report import Page, new_figure
from claret_mrsi.maps.figure import draw_map, figure_size
from claret_mrsi.maps.lesion_report import SIDES, add_lesions
from claret_mrsi.maps.nosologic import Palette
from claret_mrsi.maps.scan_maps import USABLE, ScanMaps

_KEYS = {
    "traffic": "Green is healthy, yellow undecided and red tumor.",
    "colorblind": "Blue is healthy, yellow undecided and dark orange tumor.",
}
_PICTURE = "document.getElementById('map').src = 'data:image/png;base64,' + data;"


def write_maps(
    maps: ScanMaps, folder: Path, palette: Palette = "traffic", report: bool = True
) -> dict[str, Any]:
    """Write the NIfTI maps, voxels.csv, map.png and report.html.

    Args:
        maps: One scan's maps.
        folder: Where to write. It is made if needed.
        palette: The colors of the tumor probability.
        report: Whether to write report.html.

    Returns:
        The summary that ``claret predict --json`` prints.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for name, values in _volumes(maps).items():
        write_image(Image(values, maps.affine), folder / f"{name}.nii.gz")
    write_table(maps.table(), folder / "voxels.csv")
    width, height = figure_size(maps)
    heading = "; ".join([maps.name, *maps.description.values()])
    lines = [
        part
        for note in (heading, *maps.notes, DISCLAIMER)
        for part in textwrap.wrap(note, int(15 * width))
    ]
    with new_figure(width, height + 0.14 * len(lines)) as figure:
        draw_map(figure, maps, palette, "\n".join(lines))
        figure.savefig(folder / "map.png", pil_kwargs={"compress_level": 3})
    usable = maps.trust >= USABLE
    summary = {
        "scan": maps.name,
        "voxels": maps.empty.size,
        "usable": int(usable.sum()),
        "predicted": {name: int((maps.decisions[usable] == name).sum()) for name in maps.classes},
        **maps.overlay(palette).summary(),
        "unfamiliar": int(maps.unfamiliar.sum()),
        "empty": int((maps.decisions == "empty").sum()),
        "outside": int((maps.decisions == "outside").sum()),
        **{key.lower(): text for key, text in maps.description.items()},
        "classifiers": dict(maps.classifiers),
        "in_training_data": maps.in_training,
        "choices": list(maps.choices),
        "notes": [*maps.notes, DISCLAIMER],
    }
    if report:
        _page(maps, summary, palette, folder / "map.png").write(folder / "report.html")
    return summary


def _volumes(maps: ScanMaps) -> dict[str, Array]:
    volumes = {"tumor": maps.tumor, "quality": maps.quality, "unfamiliar": maps.unfamiliar}
    for number, (name, shares) in enumerate(maps.classes.items()):
        safe = "p_" + re.sub(r"[^\w-]+", "_", name.casefold())[:60]
        volumes[f"{safe}_{number}" if safe in volumes else safe] = shares
    return {name: values for name, values in volumes.items() if values is not None}


def _page(maps: ScanMaps, summary: dict[str, Any], palette: Palette, picture: Path) -> Page:
    page = Page(f"Tumor map of {maps.name}", DISCLAIMER)
    overlay = maps.overlay(palette)
    if finding := overlay.finding():
        page.paragraph(finding)
    for note in maps.notes:
        page.notice(note)
    called = summary["predicted"]
    page.tiles(
        {
            "Usable voxels": (f"{summary['usable']:,}", f"of {summary['voxels']:,}"),
            **{f"Called {name}": (f"{n:,}", "of the usable voxels") for name, n in called.items()},
            "Unlike the training data": (f"{summary['unfamiliar']:,}", "marked with a cross"),
        }
    )
    markup = '<img id="map" alt="The nosologic map" style="max-width: 100%">'
    page.widget(markup, _PICTURE, base64.b64encode(picture.read_bytes()).decode())
    page.paragraph(
        f"{_KEYS[palette] if maps.tumor is not None else 'Each class has its color.'} The color "
        "fades as the spectrum's quality falls, so an uncolored voxel is unknown, not healthy. A "
        f"voxel is usable if its quality is more likely good than not. {SIDES}"
    )
    add_lesions(page, overlay)
    if maps.tumor is not None:
        suspicion = (maps.tumor * maps.trust).ravel()
        order = np.argsort(-suspicion, kind="stable")[: min(10, (suspicion > 0.25).sum())]
        if len(order):
            columns = {name: cells[order].tolist() for name, cells in maps.table().items()}
            page.table(columns, "The most suspicious voxels. All are in voxels.csv")
    page.heading("The scan")
    page.bullets([*(f"{key}: {text}" for key, text in maps.description.items()), *maps.choices])
    used = ", ".join(f"{name} for the {task}" for task, name in maps.classifiers.items())
    page.paragraph(f"Classifiers: {used}.")
    return page
