"""``claret quantify``."""

from pathlib import Path
from typing import Any

import attrs
import click
import numpy as np

from claret import Array, InputError
from claret.cli import FURTHER_OUTPUT, INPUT, POSITIVE, Number, Output, Summary, command, only_with
from claret.errors import DISCLAIMER, listed, naming
from claret.io import Image, on_grid, open_image
from claret_mrsi import Overlay, PairedScan, Scan, dicom_source, open_scan, write_dicom
from claret_quantification.basis.basis_set import Basis, read_basis
from claret_quantification.basis.simulated import SEQUENCES
from claret_quantification.default_fit import fit_scan
from claret_quantification.index import tumor_index
from claret_quantification.io import write_results
from claret_quantification.overlays import any_overlay, leading_overlay
from claret_quantification.peaks.fit import METHODS
from claret_quantification.peaks.ggmrf import Ggmrf
from claret_quantification.peaks.model import read_model
from claret_quantification.result import Flag, Quantification
from claret_quantification.tissue import correct_for_tissue, tissue_fractions
from claret_quantification.water_scaling import WATER_MM, scale_to_water


@command(output="The folder to write.", epilog=DISCLAIMER, context_settings={"show_default": True})
@click.argument("path", metavar="SCAN|EXPORT", type=INPUT)
@click.option("--series", metavar="N", help="Which scan of an export.")
@click.option("--anatomy", type=INPUT, help="The image or series to draw the map on.")
@click.option("--dicom", type=FURTHER_OUTPUT, help="A folder for the map as series of the study.")
@click.option("--method", type=click.Choice(list(METHODS)), help="For peaks.  [default: pooled]")
@click.option("--model", type=INPUT, help="brain, prostate or a TOML file.  [default: brain]")
@click.option(
    "--basis",
    type=INPUT,
    metavar="FILE|press|steam|slaser",
    help="An LCModel basis set, or the sequence to simulate one for.",
)
@click.option("--water", type=INPUT, help="The unsuppressed scan or series, for results in mM.")
@click.option("--tissue", type=INPUT, help="Gray matter, white matter and CSF, to correct for.")
@click.option("--water-mm", type=POSITIVE, default=WATER_MM, help="The tissue's visible water.")
@click.option(
    "--relaxation", type=POSITIVE, default=1.0, help="Water's attenuation over the metabolites'."
)
@click.option("--mask", type=INPUT, help="A NIfTI image on the scan's grid; 0 is left out.")
@click.option("--keep-water", is_flag=True, help="Do not remove residual water.")
@click.option("--power", type=Number(1, 2), default=2.0, help="The p-norm of ggmrf.")
@click.option("--dwell", type=Number(), metavar="S", help="The dwell time.")
@click.option("--frequency", type=Number(), metavar="MHZ", help="The spectrometer frequency.")
@click.option(
    "--echo-time", type=POSITIVE, metavar="MS", help="The echo time, or which echo to read."
)
def quantify(
    path: Path,
    out: Output,
    series: str | None,
    anatomy: Path | None,
    dicom: Path | None,
    method: str | None,
    model: Path | None,
    basis: Path | None,
    water: Path | None,
    tissue: Path | None,
    water_mm: float,
    relaxation: float,
    mask: Path | None,
    keep_water: bool,
    power: float,
    dwell: float | None,
    frequency: float | None,
    echo_time: float | None,
) -> Summary:
    """Map the metabolites of a SCAN, or of the scan in an EXPORT from a PACS.

    A grid also gets a tumor map that needs no training.
    """
    only_with("a fit of peaks, not --basis", not basis, "--method", "--model")
    only_with("--method ggmrf", method == "ggmrf", "--power")
    only_with("a fit without --tissue", not tissue, "--water-mm", "--relaxation")
    series_out = out.beside(dicom) if dicom else None
    opened = open_scan(path, series, anatomy, water, dwell, frequency, echo_time)
    scan = opened.scan
    only_with("--water", opened.water, "--water-mm", "--relaxation", "--tissue")
    if dicom:
        dicom_source(opened.origin)
    if opened.water and opened.water.grid != scan.grid:
        raise InputError(f"{water}: its grid is {opened.water.grid}, but the scan's is {scan.grid}")
    chosen = _read_mask(mask, scan) if mask else None
    fractions = tissue_fractions(tissue, scan) if tissue else None
    peaks, signals = read_model(model) if model else None, _read_basis(basis)
    with naming(path):
        found = fit_scan(scan, signals, peaks, method, chosen, not keep_water, Ggmrf(power=power))
    if opened.water and fractions is not None:
        with naming(water or path):
            found = correct_for_tissue(found, opened.water, fractions)
    elif opened.water and water:
        with naming(water):
            found = scale_to_water(found, opened.water, water_mm, relaxation)
    elif opened.water:
        found = _scaled_to_own_water(found, opened.water, water_mm, relaxation)
    overlay = leading_overlay(found, opened.anatomy)
    with out.staged() as folder:
        write_results(found, folder, scan.affine)
        if out.report:
            from claret_quantification.report import quantification_page

            page = quantification_page(found, opened.name, opened.anatomy, opened.choices)
            page.write(folder / "report.html")
        if series_out:
            with series_out.staged() as scratch:
                write_dicom(overlay or any_overlay(found, opened.anatomy), opened.origin, scratch)
    return _summary(found, opened, overlay, out.path, dicom)


def _read_basis(given: Path | None) -> Basis | str | None:
    if given is None or (str(given).lower() in SEQUENCES and not given.is_file()):
        return str(given).lower() if given else None
    if not given.exists():
        raise InputError(f"{given}: no such file. A basis is simulated for: {listed(SEQUENCES)}")
    return read_basis(given)


def _scaled_to_own_water(
    found: Quantification, water: Scan, water_mm: float, relaxation: float
) -> Quantification:
    """Nobody asked for it, so a reference that does not serve is only named."""
    try:
        found = scale_to_water(found, water, water_mm, relaxation)
        note = "The amplitudes are scaled to the water reference that came with the scan."
    except InputError as error:
        note = f"The water reference that came with the scan was not used: {error}."
    return attrs.evolve(found, notes=(*found.notes, note))


def _read_mask(path: Path, scan: Scan) -> Array:
    image = open_image(path)
    if image.meta.get("cropped") and scan.affine is not None:  # such as DICOM-SEG
        image = Image(on_grid(image, Image(np.empty(scan.grid), scan.affine)), scan.affine)
    elif image.affine is None and image.spacing:
        image = Image(image.with_axes("z").read("xyz"))
    shape = image.values.shape
    if (*shape, 1, 1, 1)[:4] != (*scan.grid, 1) or image.values.size != np.prod(scan.grid):
        raise InputError(f"{path}: the mask has the shape {shape}, but the scan {scan.grid}")
    if image.affine is not None and scan.affine is not None:
        placed = not np.allclose(image.affine, np.eye(4))
        if placed and not np.allclose(image.affine, scan.affine, atol=0.5):
            raise InputError(f"{path}: the mask lies elsewhere than the scan. Resample it")
    if not (image.values > 0).any():
        raise InputError(f"{path}: the mask has no voxel above 0")
    return image.values.reshape(scan.grid)


def _summary(
    found: Quantification,
    opened: PairedScan,
    overlay: Overlay | None,
    output: Path,
    dicom: Path | None,
) -> Summary:
    flags = {flag.name.lower(): int(np.sum(found.flags == flag)) for flag in Flag}
    medians, notes = found.medians() if found.ok.any() else [], [*opened.scan.notes, *found.notes]
    counts = ", ".join(f"{count:,} {name}" for name, count in flags.items() if count)
    lines = [*opened.choices, f"Voxels: {counts}"]
    lines += [f"Medians, in {found.unit}:"] if medians else []
    for row in medians:
        ratio = f"  {row['ratio']:.3f} × {row['ratio_to']}" if "ratio" in row else ""
        lines.append(f"  {row['name']:<10} {row['amplitude']:>10.4g} ± {row['sd']:<8.2g}{ratio}")
    data: dict[str, Any] = {"method": found.method, "unit": found.unit, "voxels": flags}
    data |= {"reference": found.reference, "series": opened.series, "choices": opened.choices}
    if overlay and (index := tumor_index(found)):
        notes += [index.problem] if index.problem else []
        data |= {"index": index.name, "normal_voxels": int(index.normal.sum()), **overlay.summary()}
    lines += [*notes, *([overlay.finding()] if overlay and overlay.finding() else [])]
    if dicom:
        lines.append(f"Wrote DICOM series, which hold the patient's identity, to {dicom}")
    lines.append(f"Wrote {output}. {DISCLAIMER}")
    data |= {"medians": medians, "notes": notes, "output": output, "dicom": dicom}
    return Summary(data, lines)
