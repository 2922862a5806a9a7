"""``claret info`` and ``claret convert``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from claret.cli import INPUT, Number, Output, Summary, command

if TYPE_CHECKING:
    from claret_mrsi.scan import Scan

_scan = click.argument("scan", type=INPUT)
_dwell = click.option("--dwell", type=Number(), metavar="S", help="The dwell time in seconds.")
_frequency = click.option(
    "--frequency", type=Number(), metavar="MHZ", help="The spectrometer frequency."
)


@command()
@_scan
@_dwell
@_frequency
def info(scan: Path, dwell: float | None, frequency: float | None) -> Summary:
    """Describe a SCAN: NIfTI-MRS, DICOM, Siemens RDA, Philips SDAT, jMRUI text or LCModel RAW."""
    from claret_mrsi.io import read_scan

    return Summary(*_description(read_scan(scan, dwell, frequency)))


@command(output="The NIfTI-MRS file, such as scan.nii.gz.", report=False)
@_scan
@_dwell
@_frequency
def convert(scan: Path, out: Output, dwell: float | None, frequency: float | None) -> Summary:
    """Write a SCAN as NIfTI-MRS, without names, IDs or dates.

    Coils are combined and repeats averaged.
    """
    from claret_mrsi.formats.nifti_mrs import write_scan
    from claret_mrsi.io import read_scan

    found = read_scan(scan, dwell, frequency)
    write_scan(found, out.path, out.force)
    data, lines = _description(found)
    return Summary({**data, "output": out.path}, [*lines, f"Wrote {out.path}"])


def _description(scan: "Scan") -> tuple[dict[str, Any], list[str]]:
    import numpy as np

    sizes = center = None
    place = "not stated"
    if scan.affine is not None:
        sizes = np.linalg.norm(scan.affine[:3, :3], axis=0)
        center = scan.affine[:3] @ [*(np.subtract(scan.grid, 1) / 2), 1]
        sides = (
            f"{abs(mm):.1f} {to[int(mm > 0)]}"
            for mm, to in zip(center, ("LR", "PA", "IS"), strict=True)
        )
        place = f"voxels of {' × '.join(f'{mm:.3g}' for mm in sizes)} mm around {', '.join(sides)}"
    data = {
        "format": scan.format,
        "shape": scan.fids.shape,
        "dwell_s": scan.dwell_s,
        "frequency_mhz": scan.frequency_mhz,
        "nucleus": scan.nucleus,
        "echo_time_ms": scan.echo_time_ms,
        "repetition_time_ms": scan.repetition_time_ms,
        "voxel_mm": sizes,
        "center_mm": center,
        "affine": scan.affine,
        "notes": scan.notes,
    }
    return data, [
        f"Format:    {scan.format}",
        f"Grid:      {' × '.join(map(str, scan.grid))}",
        f"Signal:    {scan.points:,} points, {scan.dwell_s * 1e6:.5g} µs apart; "
        f"{scan.ppm[-1]:.1f} to {scan.ppm[0]:.1f} ppm",
        f"Protocol:  {scan.protocol}",
        f"Position:  {place}",
        *scan.notes,
    ]
