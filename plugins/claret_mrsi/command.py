"""``claret info``, ``claret import`` and ``claret convert``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from claret.cli import FURTHER_OUTPUT, INPUT, POSITIVE, Number, Output, Summary, command, only_with
from claret.errors import InputError

if TYPE_CHECKING:
    from claret_mrsi.scan import Scan

_scan = click.argument("scan", type=INPUT)
_dwell = click.option("--dwell", type=Number(), metavar="S", help="The dwell time in seconds.")
_frequency = click.option(
    "--frequency", type=Number(), metavar="MHZ", help="The spectrometer frequency."
)
_echo_time = click.option(
    "--echo-time", type=POSITIVE, metavar="MS", help="The echo time, or which echo to read."
)


@command()
@_scan
@_dwell
@_frequency
@_echo_time
@click.option("--series", metavar="N", help="Which scan of an export.")
def info(
    scan: Path,
    dwell: float | None,
    frequency: float | None,
    echo_time: float | None,
    series: str | None,
) -> Summary:
    """Describe a SCAN, or an export from a PACS and what would be chosen in it.

    A scan is NIfTI-MRS, DICOM, Siemens RDA, Philips SDAT, jMRUI text or LCModel RAW.
    """
    from claret_mrsi.exports.export import holds_dicom, read_export
    from claret_mrsi.io import read_scan, scan_format

    only_with("a folder of DICOM", exported := holds_dicom(scan), "--series")
    if not exported:
        return Summary(*_description(read_scan(scan, dwell, frequency, echo_time)))
    export = read_export(scan, dwell, frequency)
    data: dict[str, Any] = {"patients": export.patients, "contents": export.contents}
    lines = [
        f"{row['series']:>7}  {row['role']:<16}{row['description']}" for row in export.contents
    ]
    try:
        chosen = export.choose(series, echo_time)
    except InputError as question:
        roles = {row["role"] for row in export.contents}
        if roles == {"water reference"} and scan_format(scan):
            facts, described = _description(read_scan(scan, dwell, frequency, echo_time))
            return Summary(facts | data, ["Series:", *lines, *described])
        if series or echo_time or not roles & {"scan", "water reference"}:
            raise
        return Summary(data | {"question": str(question)}, ["Series:", *lines, str(question)])
    facts, described = _description(chosen.scan)
    facts |= {"series": chosen.series, "choices": chosen.choices}
    facts |= {"water_reference": chosen.water is not None, "anatomy": chosen.anatomy is not None}
    return Summary(facts | data, ["Series:", *lines, *chosen.choices, *described])


@command(name="import")
@click.argument("export", type=INPUT)
@click.option(
    "-o", "--output", "cohort", type=FURTHER_OUTPUT, required=True, help="The cohort to add to."
)
@click.option(
    "--key", type=FURTHER_OUTPUT, help="The table of pseudonyms.  [default: COHORT.key.csv]"
)
def import_(export: Path, cohort: Path, key: Path | None) -> Summary:
    """Add the scans of an EXPORT to a cohort, under pseudonyms. Run it again as patients come."""
    import attrs

    from claret_mrsi.exports.importing import import_export

    done = import_export(export, cohort, key)
    lines = [
        *done.notes,
        f"Scans added to {cohort}: {len(done.added)}. There already: {len(done.known)}. "
        f"Patients in all: {done.patients}.",
        f"The key, {done.key}, names the patients. Keep it safe, and do not pass it on.",
    ]
    return Summary({**attrs.asdict(done), "output": cohort}, lines)


@command(output="The NIfTI-MRS file, such as scan.nii.gz.", report=False)
@_scan
@_dwell
@_frequency
@_echo_time
@click.option("--save-water", type=FURTHER_OUTPUT, help="Write the scan's water reference too.")
def convert(
    scan: Path,
    out: Output,
    dwell: float | None,
    frequency: float | None,
    echo_time: float | None,
    save_water: Path | None,
) -> Summary:
    """Write a SCAN as NIfTI-MRS, without names, IDs or dates.

    Coils are combined and repeats averaged.
    """
    from claret_mrsi.formats.nifti_mrs import write_scan
    from claret_mrsi.io import read_scan

    found = read_scan(scan, dwell, frequency, echo_time)
    if save_water:
        if found.water is None:
            raise InputError(f"{scan}: it holds no water reference for --save-water")
        write_scan(found.water, out.beside(save_water).path, out.force)
    elif found.water:
        found = found.with_note("The water reference was not written. --save-water writes it.")
    write_scan(found, out.path, out.force)
    data, lines = _description(found)
    return Summary({**data, "output": out.path}, [*lines, f"Wrote {out.path}"])


def _description(scan: "Scan") -> tuple[dict[str, Any], list[str]]:
    data = {
        "format": scan.format,
        "shape": scan.fids.shape,
        "dwell_s": scan.dwell_s,
        "frequency_mhz": scan.frequency_mhz,
        "nucleus": scan.nucleus,
        "echo_time_ms": scan.echo_time_ms,
        "repetition_time_ms": scan.repetition_time_ms,
        "voxel_mm": scan.voxel_mm,
        "center_mm": scan.center_mm,
        "affine": scan.affine,
        "voi": scan.voi,
        "excited_voxels": int(scan.excited.sum()),
        "sequence": scan.sequence,
        "water_reference": scan.water is not None,
        "notes": scan.notes,
    }
    return data, [
        f"Format:    {scan.format}",
        *(f"{heading + ':':<11}{text}" for heading, text in scan.description().items()),
        f"Signal:    {scan.points:,} points, {scan.dwell_s * 1e6:.5g} µs apart; "
        f"{scan.ppm[-1]:.1f} to {scan.ppm[0]:.1f} ppm",
        *(["The file also holds a water reference."] if scan.water else []),
        *scan.notes,
    ]
