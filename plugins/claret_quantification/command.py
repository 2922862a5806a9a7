"""``claret quantify``."""

from pathlib import Path

import attrs
import click
import numpy as np

from claret import Array, InputError
from claret.cli import INPUT, POSITIVE, Number, Output, Summary, command, only_with
from claret.errors import DISCLAIMER, naming
from claret.io import Image, on_grid, open_image
from claret_mrsi import Scan, read_scan
from claret_quantification.io import write_results
from claret_quantification.peaks.fit import METHODS, fit_peaks
from claret_quantification.peaks.ggmrf import Ggmrf
from claret_quantification.peaks.model import read_model
from claret_quantification.result import Flag, Quantification
from claret_quantification.water_scaling import WATER_MM, scale_to_water


@command(output="The folder to write.", epilog=DISCLAIMER, context_settings={"show_default": True})
@click.argument("path", metavar="SCAN", type=INPUT)
@click.option("--method", type=click.Choice(list(METHODS)), help="For peaks.  [default: pooled]")
@click.option("--model", type=INPUT, help="brain, prostate or a TOML file.  [default: brain]")
@click.option("--basis", type=INPUT, help="An LCModel basis set, to fit instead of peaks.")
@click.option("--water", type=INPUT, help="The scan without water suppression, for results in mM.")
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
    method: str | None,
    model: Path | None,
    basis: Path | None,
    water: Path | None,
    water_mm: float,
    relaxation: float,
    mask: Path | None,
    keep_water: bool,
    power: float,
    dwell: float | None,
    frequency: float | None,
    echo_time: float | None,
) -> Summary:
    """Fit the spectra of a SCAN with peaks or a basis set, and map its metabolites."""
    only_with("a fit of peaks, not --basis", not basis, "--method", "--model")
    only_with("--method ggmrf", method == "ggmrf", "--power")
    scan = read_scan(path, dwell, frequency, echo_time)
    only_with("--water", water or scan.water, "--water-mm", "--relaxation")
    reference = read_scan(water, dwell, frequency, echo_time) if water else None
    reference = reference and (reference.water or reference)
    if reference and reference.grid != scan.grid:
        raise InputError(f"{water}: its grid is {reference.grid}, but the scan's is {scan.grid}")
    chosen, peaks = _read_mask(mask, scan) if mask else None, read_model(model or "brain")
    if basis:
        from claret_quantification.basis.basis_set import read_basis
        from claret_quantification.basis.fit import fit_basis

        signals = read_basis(basis)
    with naming(path):
        if basis:
            found = fit_basis(scan, signals, chosen, not keep_water)
        else:
            prior = Ggmrf(power=power)
            found = fit_peaks(scan, peaks, method or "pooled", chosen, not keep_water, prior)
    if reference:
        with naming(water):
            found = scale_to_water(found, reference, water_mm, relaxation)
    elif scan.water:
        found = _scaled_to_own_water(found, scan.water, water_mm, relaxation)
    with out.staged() as folder:
        write_results(found, folder, scan.affine)
        if out.report:
            from claret_quantification.report import quantification_page

            quantification_page(found, path.name).write(folder / "report.html")
    return _summary(found, "basis" if basis else method or "pooled", scan, out.path)


def _scaled_to_own_water(
    found: Quantification, water: Scan, water_mm: float, relaxation: float
) -> Quantification:
    """Nobody asked for it, so a reference that does not serve is only named."""
    try:
        found = scale_to_water(found, water, water_mm, relaxation)
        note = "The amplitudes are scaled to the water reference that the file holds."
    except InputError as error:
        note = f"The file's own water reference was not used: {error}."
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


def _summary(found: Quantification, method: str, scan: Scan, output: Path) -> Summary:
    flags = {flag.name.lower(): int(np.sum(found.flags == flag)) for flag in Flag}
    medians, notes = found.medians() if found.ok.any() else [], [*scan.notes, *found.notes]
    lines = ["Voxels: " + ", ".join(f"{count:,} {name}" for name, count in flags.items() if count)]
    lines += [f"Medians, in {found.unit}:"] * bool(medians)
    for row in medians:
        ratio = f"  {row['ratio']:.3f} × {found.reference}" if found.reference else ""
        lines.append(f"  {row['name']:<10} {row['amplitude']:>10.4g} ± {row['sd']:<8.2g}{ratio}")
    data = {"method": method, "unit": found.unit, "reference": found.reference, "voxels": flags}
    lines += [*notes, f"Wrote {output}. {DISCLAIMER}"]
    return Summary(data | {"medians": medians, "notes": notes, "output": output}, lines)
