"""A folder of labeled scans as a data source."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import click
import numpy as np

from claret import Block, BlockPrediction, DataSource, InputError, parameter
from claret.errors import DISCLAIMER, listed
from claret.io import staged
from claret_mrsi.cohort.covariates import voxel_covariates
from claret_mrsi.cohort.folder import (
    CohortScan,
    find_scan,
    is_export,
    is_one_series,
    list_cohort,
    stray_label_files,
)
from claret_mrsi.cohort.labels import read_labels
from claret_mrsi.cohort.roles import class_roles
from claret_mrsi.cohort.training_data import TrainingData
from claret_mrsi.exports.export import open_scan
from claret_mrsi.exports.pairing import PairedScan
from claret_mrsi.exports.series import ExportIndex, dicom_files, is_dicom, patient_of
from claret_mrsi.formats.unsupported import conversion_advice
from claret_mrsi.io import read_scan, scan_format
from claret_mrsi.maps.nosologic import Palette
from claret_mrsi.scan import Scan
from claret_mrsi.water_reference import WaterLevel


@attrs.frozen
class CohortSource(DataSource):
    """Scans with label files. A block is one scan's time signals, as `Scan.block` gives them."""

    unit = "voxel"
    default_suite = "brain"

    fold_by: str | None = parameter(
        None, "A column, such as the site, whose values are the folds.", command="train"
    )
    covariate: tuple[str, ...] = parameter(
        (), "A column such as age or site: no feature, but a rival to them.", command="train"
    )
    skip: tuple[str, ...] = parameter((), "A scan to leave out, by its name.", command="train")
    mixed_protocols: bool = parameter(
        False, "Train on scans of several field strengths or echo times.", command="train"
    )
    tumor: tuple[str, ...] = parameter((), "A class that the tumor map counts.", command="train")
    not_tumor: tuple[str, ...] = parameter((), "A class that it does not count.", command="train")
    anatomy: Path | None = parameter(
        None,
        "The image or series to draw the map on.  [default: found beside the scan]",
        command="predict",
    )
    series: str | None = parameter(None, "Which scan of an export.", command="predict")
    dicom: str | None = parameter(
        None, "A folder for the map as DICOM series of the patient's study.", command="predict"
    )
    allow_mismatch: bool = parameter(
        False, "Predict though nucleus, field or echo time differ.", command="predict"
    )
    palette: Palette = parameter(
        "traffic", "The map's colors.  [default: traffic]", command="predict"
    )
    dwell: float | None = parameter(
        None, "A scan's dwell time in seconds, if its file has none.", command="predict"
    )
    frequency: float | None = parameter(
        None, "A scan's frequency in MHz, if its file has none.", command="predict"
    )
    echo_time: float | None = parameter(
        None,
        "A scan's echo time in ms, or which of its echoes to read.",
        above=0,
        command="predict",
    )

    @classmethod
    def accepts(cls, path: Path) -> bool:
        return path.is_dir() or bool(scan_format(path) or conversion_advice(path))

    def parts(self, path: Path, labeled: bool) -> Mapping[str, CohortScan | PairedScan]:
        if not labeled and (self.series or is_export(path)) and (found := self._exported(path)):
            return {found.name: found}
        scans = (
            list_cohort(path, self.fold_by if labeled else None)
            if path.is_dir() and not is_one_series(path)
            else [find_scan(path)]
        )
        if not scans:
            raise InputError(f"{path}: {conversion_advice(path) or 'the folder holds no scans'}")
        if labeled and (unknown := set(self.skip) - {scan.name for scan in scans}):
            names = listed(scan.name for scan in scans)
            raise InputError(f"{path}: there is no scan {min(unknown)!r} to skip. It has: {names}")
        if self.dicom and len(scans) > 1:
            raise InputError("--dicom is for one scan. Name one, or an export")
        if self.anatomy and len(scans) > 1:
            raise InputError("--anatomy is for one scan. For a folder, name them in cohort.csv")
        return {
            scan.name: scan for scan in (_labeled(path, scans, self.skip) if labeled else scans)
        }

    def _exported(self, path: Path) -> PairedScan | None:
        """None for several patients' scans and nothing else, each of which gets its own map."""
        if path.is_dir() and not self.series:
            examinations = ExportIndex.of(path).examinations
            patients = {patient_of(each[0].header) for each in examinations}
            if len(patients) > 1 and all(s.holds_spectra for each in examinations for s in each):
                return None
        acquisition = self.dwell, self.frequency, self.echo_time
        return open_scan(path, self.series, self.anatomy, None, *acquisition)

    def read(self, part: CohortScan, memory: TrainingData | None = None) -> Block:
        scan = read_scan(part.path)
        labels = read_labels(part.labels, scan.grid)
        qualities, classes = np.full((2, *scan.grid), "", object)
        for voxel, label in labels.items():
            qualities[voxel], classes[voxel] = label.quality, label.class_name
        return attrs.evolve(
            _block(scan, part.name, part.patient),
            labels={"quality": qualities.ravel().astype(str), "class": classes.ravel().astype(str)},
            patients=np.full(qualities.size, part.patient),
            folds=np.full(qualities.size, part.fold) if self.fold_by else None,
            covariates=voxel_covariates(part, self.covariate, qualities.size, memory is None),
        )

    def read_new(self, part: CohortScan | PairedScan, memory: TrainingData) -> Block:
        if isinstance(part, PairedScan):
            scan, where, patient = part.scan, part.name, None
            context = {"anatomy": part.anatomy, "choices": part.choices, "origin": part.origin}
        else:
            scan = read_scan(part.path, self.dwell, self.frequency, self.echo_time)
            where, patient = str(part.path), part.patient
            files = dicom_files(part.path) if part.path.is_dir() else filter(is_dicom, [part.path])
            anatomy = self.anatomy or part.anatomy
            context = {"anatomy": anatomy, "choices": (), "origin": next(files, None)}
            if scan.water_suppressed is False or WaterLevel.of(scan).is_water_alone:
                raise InputError(f"{where}: this is a water reference, which shows no metabolites")
        mismatch = memory.mismatch(scan.protocol)
        if mismatch and not self.allow_mismatch:
            raise InputError(
                f"{where}: {mismatch}. Such spectra look different, so the map would mislead. "
                "To predict anyway, give --allow-mismatch"
            )
        if mismatch:
            scan = scan.with_note(f"This map may mislead: {mismatch}.")
        if scan.echo_time_ms is None:
            scan = scan.with_note("The scan does not state its echo time.")
        return _block(
            scan,
            part.name,
            patient,
            **context,
            anatomy_given=self.anatomy is not None,
            empty=~scan.fids.any(axis=-1),
            outside=~scan.excited,
            allow_mismatch=self.allow_mismatch,
            scan=scan,
            notes=scan.notes,
        )

    def learn(self, blocks: Sequence[Block]) -> TrainingData:
        classes = sorted(
            {str(name) for block in blocks for name in np.unique(block.labels["class"])}
        )
        roles = class_roles(classes, self.tumor, self.not_tumor)
        return TrainingData.of(blocks, self.mixed_protocols, roles)

    def for_validation(self, **options: Any) -> Self:
        return self.replace(**{"fold_by": None, "skip": ()} | options)

    def differences(self, blocks: Sequence[Block], memory: TrainingData) -> Sequence[str]:
        if known := [b.name for b in blocks if memory.includes(None, b.meta["fingerprint"])]:
            raise InputError(
                f"The study was trained on the signals of {listed(known)}. Remove them"
            )
        mismatches = dict.fromkeys(memory.mismatch(block.meta["protocol"]) for block in blocks)
        unlike = np.concatenate([memory.unfamiliar(block.values) for block in blocks])
        return [
            *(f"In some or all scans, {mismatch}." for mismatch in mismatches if mismatch),
            f"Of {len(unlike):,} labeled voxels in {len(blocks)} scans, {unlike.sum():,} are "
            "unlike the training spectra. They count in the figures as all others do.",
            DISCLAIMER,
        ]

    def shareable(self, memory: TrainingData) -> TrainingData:
        return memory.without_patients()

    def describe(self, memory: TrainingData) -> Sequence[str]:
        protocols = "; ".join(map(str, memory.protocols))
        tumors = [name for name, role in memory.roles.items() if role]
        return [
            f"The cohort has {memory.voxels:,} labeled voxels in {len(memory.fingerprints)} scans "
            f"of {len(memory.patients)} patients: {protocols}."
            if memory.patients
            else f"The cohort had {memory.voxels:,} labeled voxels: {protocols}.",
            *([f"The tumor map counts: {listed(tumors)}."] if tumors else []),
            *([f"Scans left out: {listed(self.skip)}."] if self.skip else []),
            DISCLAIMER,
        ]

    def write(
        self, predictions: Sequence[BlockPrediction], memory: TrainingData, out: Path, report: bool
    ) -> Mapping[str, Any]:
        from claret_mrsi.exports.derived import write_dicom
        from claret_mrsi.maps.scan_maps import ScanMaps
        from claret_mrsi.report import write_maps

        found = {}
        for prediction in predictions:
            maps = ScanMaps.of(prediction, memory)
            folder = out / maps.name if len(predictions) > 1 else out
            found[maps.name] = write_maps(maps, folder, self.palette, report)
            if self.dicom:
                with staged(self.dicom, _forced()) as scratch:
                    write_dicom(
                        maps.overlay(self.palette), prediction.block.meta["origin"], scratch
                    )
                found[maps.name] |= {"dicom": self.dicom}
        return {"scans": found} if len(found) > 1 else found.popitem()[1]


def _forced() -> bool:
    """A command replaces an earlier output only with ``--force``; Python always does."""
    context = click.get_current_context(silent=True)
    return context is None or bool(context.params.get("force"))


def _block(scan: Scan, name: str, patient: str | None, /, **more: Any) -> Block:
    block = scan.block(name)
    known = {"protocol": scan.protocol, "fingerprint": scan.fingerprint(), "patient": patient}
    return attrs.evolve(block, meta={**block.meta, **known, **more})


def _labeled(path: Path, scans: list[CohortScan], skip: Sequence[str]) -> list[CohortScan]:
    if not path.is_dir():
        raise InputError(f"{path}: training needs a folder of scans, not one scan")
    if stray := stray_label_files(path, scans):
        raise InputError(
            f"{stray[0]}: these labels would go unused. A scan NAME.nii.gz has one label file, "
            "NAME.labels.csv, beside it. Rename this file, or move it out of the cohort"
        )
    if not (scans := [scan for scan in scans if scan.labels.exists() and scan.name not in skip]):
        raise InputError(f"{path}: no scan has labels. Beside NAME.nii.gz put NAME.labels.csv")
    folded = any(scan.fold for scan in scans)
    for scan in scans:
        if scan.patient is None:
            raise InputError(
                f"{scan.path}: whose scan is this? Begin its name with sub-01_ or the like, or "
                "list it in a cohort.csv with the columns scan,patient"
            )
        if folded and scan.fold is None:
            raise InputError(f"{scan.path}: --fold-by needs this scan to be listed in cohort.csv")
    return scans
