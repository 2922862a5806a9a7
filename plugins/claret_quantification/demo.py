"""``claret demo``."""

from pathlib import Path

import click

import claret
from claret.cli import INPUT, Summary, command
from claret.errors import DISCLAIMER

_PATIENTS = 12


@command()
@click.argument("folder", metavar="[DIR]", default="claret-demo", type=INPUT)
@click.option(
    "--organ", type=click.Choice(["brain", "prostate"]), default="brain", show_default=True
)
@click.option("--force", is_flag=True, help="Replace an earlier demo.")
def demo(folder: Path, organ: str, force: bool) -> Summary:
    """Map a simulated patient's PACS export, then train a study, all in DIR (claret-demo)."""
    from claret.io import staged
    from claret.runtime import current
    from claret_mrsi import simulate_cohort, simulate_patient, write_export, write_patient

    seed = current().seed
    with staged(folder, force) as scratch:
        cohort = simulate_cohort(scratch / "cohort", organ, _PATIENTS, seed)
        patient = simulate_patient(organ, [seed, _PATIENTS + 1])
        finding = _first_map(write_export(patient, scratch / "export"), organ, scratch)
        scan = write_patient(patient, scratch / "new-patient", "sub-new", labeled=False)
        study = claret.load_suite(organ).run(cohort)
        study.save(scratch / "study.h5")
        claret.write_report(study, scratch / "study.html")
        found = study.write_predictions(scan, scratch / "map")
    summary, report = study.summary(), folder / "map" / "report.html"
    first = folder / "first-map" / "report.html"
    lines = [
        "Simulated a PACS export, and mapped it without any training.",
        f"  {finding}",
        "The same step, for your own export:",
        f"  claret quantify {folder / 'export'} -o first-map --dicom for-pacs",
        f"Open its report: {first}",
        "",
        f"Simulated {_PATIENTS} labeled patients, trained on them, and mapped the new one again.",
    ]
    for name, task in summary["tasks"].items():
        auc = task["classifiers"][task["best"]]["auc"]
        lines.append(f"  {name}: AUC {auc:.3f} on held-out patients ({task['best']})")
    lines += [
        "The same steps, for your own scans:",
        f"  claret train {folder / 'cohort'} --suite {organ} -o study.h5",
        f"  claret predict study.h5 {folder / scan.relative_to(scratch)} -o map",
        f"{DISCLAIMER} Never use this simulated study on a patient.",
        f"How well the classifiers do: {folder / 'study.html'}",
        f"Open the tumor map: {report}",
    ]
    files = {"study": folder / "study.h5", "study_report": folder / "study.html", "report": report}
    files |= {"export": folder / "export", "first_report": first, "dicom": folder / "for-pacs"}
    return Summary({**summary, "prediction": found, **files}, lines)


def _first_map(export: Path, organ: str, folder: Path) -> str:
    """What ``claret quantify EXPORT --dicom`` does. Returns the finding."""
    import claret_mrsi as mrsi
    import claret_quantification as quantification

    opened = mrsi.open_scan(export)
    found = quantification.fit_scan(opened.scan, model=organ)
    quantification.write_results(found, folder / "first-map")
    page = quantification.quantification_page(found, opened.name, opened.anatomy, opened.choices)
    page.write(folder / "first-map" / "report.html")
    overlay = quantification.leading_overlay(found, opened.anatomy)
    assert overlay is not None
    mrsi.write_dicom(overlay, opened.origin, folder / "for-pacs")
    return overlay.finding()
