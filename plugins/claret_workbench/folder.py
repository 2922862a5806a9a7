"""The cohort's folder. Scans are found by name in its listing, never by a path from the page."""

import contextlib
import os
import threading
from pathlib import Path
from typing import Any

import attrs

import claret_mrsi as mrsi
from claret import InputError
from claret.errors import listed
from claret_mrsi import CohortScan, Export, ExportedScan
from claret_mrsi.cohort.folder import sheet_path
from claret_mrsi.exports.series import is_dicom
from claret_workbench.caching import cached_by_file, stamp, version_of
from claret_workbench.messages import explain, plain
from claret_workbench.scans import (
    Entry,
    Header,
    copy_companions,
    copy_into_cohort,
    header_of,
    opened,
)
from claret_workbench.settings import OWN_FOLDER, Pairing, Settings

_is_dicom = cached_by_file(2**17)(is_dicom)


@attrs.define
class Folder:
    """Nothing outside the resolved `root` is served or written, whatever links or cohort.csv say.

    Attributes:
        entries: The scans by name, as `refresh` last found them.
        stray_labels: Label files that no scan uses.
        problem: Why the folder cannot be listed. The entries are then the last that could.
        missing: The scans that cohort.csv lists in vain, if that is the problem.
        notes: On series of an export that cannot be used.
        lock: Held while the listing, the settings or a label file change.
    """

    root: Path
    settings: Settings = attrs.field(init=False)
    entries: dict[str, Entry] = attrs.field(factory=dict, init=False)
    stray_labels: list[Path] = attrs.field(factory=list, init=False)
    problem: str = attrs.field(default="", init=False)
    missing: list[str] = attrs.field(factory=list, init=False)
    notes: list[str] = attrs.field(factory=list, init=False)
    lock: threading.RLock = attrs.field(factory=threading.RLock, init=False)
    _listed: object = attrs.field(default=None, init=False)
    _export: tuple[object, Export] | None = attrs.field(default=None, init=False)
    _seen_organ: str | None = attrs.field(default=None, init=False)

    def __attrs_post_init__(self) -> None:
        self.inside(self.root / OWN_FOLDER)
        self.settings = Settings.read(self.root)

    def inside(self, path: Path) -> Path:
        """The path, unless it leads out of the folder."""
        if not path.resolve().is_relative_to(self.root):
            raise InputError(f"{path.name} lies outside the workbench's folder. Copy it there")
        return path

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def entry(self, name: str) -> Entry:
        """A scan that can be opened."""
        if name not in self.entries:
            self.refresh()
        if (found := self.entries.get(name)) is None:
            raise InputError(f"The scan {name} is no longer in the folder")
        if found.problem:
            raise InputError(found.problem)
        self.inside(found.files.path)
        self.inside(found.files.labels)
        return found

    @property
    def organ(self) -> str:
        """The user's choice, or else what the first scan looks like."""
        first = next((each for each in self.entries.values() if each.header), None)
        if first and not (self.settings.organ or self._seen_organ):
            self._seen_organ = mrsi.organ_of(opened(first).scan)
        return self.settings.organ or self._seen_organ or "brain"

    def change_settings(self, changes: dict[str, Any]) -> None:
        with self.lock:
            self.settings = Settings.model_validate(self.settings.model_dump() | changes)
            self.settings.write(self.root)
            if "pairings" in changes:
                before = self.entries
                self.refresh()
                for entry in self.entries.values():
                    if entry != before.get(entry.name) and entry.files.path.exists():
                        copy_companions(entry)

    def name_patient(self, name: str, pseudonym: str) -> None:
        with self.lock:
            self._guard_sheet()
            copy_into_cohort(self.entry(name))
            mrsi.name_patient(self.root, name, pseudonym.strip())

    def forget_missing(self) -> None:
        with self.lock:
            self._guard_sheet()
            mrsi.forget_scans(self.root, mrsi.missing_scans(self.root))

    def _guard_sheet(self) -> None:
        self.inside(sheet_path(self.root) or self.root)

    def set_aside(self, file: str) -> None:
        """Give a label file an ending that no reader takes. Nothing is deleted."""
        labels = [*self.stray_labels, *(each.files.labels for each in self.entries.values())]
        for path in (each for each in labels if self.relative(each) == file):
            target = path
            while target.exists():
                target = target.with_name(f"{target.name}.unused")
            self.inside(path.parent)
            path.rename(target)

    def refresh(self) -> None:
        """List the scans again if a file has come, gone or changed."""
        with self.lock:
            files = self._stamps()
            if (current := (files, self.settings.pairings)) == self._listed:
                return
            try:
                self._list(files)
                self._listed, self.problem, self.missing = current, "", []
            except (InputError, OSError) as error:
                self.problem, self.missing = explain(error, self.root), []
                with contextlib.suppress(InputError, OSError):
                    self.missing = mrsi.missing_scans(self.root)
                if self.missing:
                    self.problem = f"cohort.csv lists scans that are gone: {listed(self.missing)}."

    def _stamps(self) -> dict[Path, object]:
        """A change within a label file does not change the listing."""
        found: dict[Path, object] = {}
        for parent, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in (name for name in names if not name.startswith((".", "~$"))):
                found[Path(parent, name)] = ".labels." in name or stamp(Path(parent, name))
        return found

    def _list(self, files: dict[Path, object]) -> None:
        dicom = {file: mark for file, mark in files.items() if file.is_file() and _is_dicom(file)}
        scans = mrsi.list_cohort(self.root)
        exported = self._exported(dicom)
        in_series = {path for file in dicom for path in (file, file.parent)}
        alone = {p for e in exported if e.files == e.examination_files for p in _places(e)}
        arranged = {s.name: s for s in scans if s.path not in in_series or _is_arranged(s, alone)}
        entries = {name: self._file_entry(scan) for name, scan in arranged.items()}
        taken = {scan.path for scan in arranged.values()}
        for each in (each for each in exported if taken.isdisjoint(_places(each))):
            entries[each.name] = self._export_entry(each, arranged.get(each.name))
        self.entries = dict(sorted(entries.items()))
        self.stray_labels = mrsi.stray_label_files(self.root, scans)

    def _exported(self, dicom: dict[Path, object]) -> list[ExportedScan]:
        if not dicom:
            self._export, self.notes = None, []
            return []
        if self._export is None or self._export[0] != dicom:
            self._export = dicom, mrsi.read_export(self.root)
        self.notes = [plain(problem, self.root) for problem in self._export[1].problems]
        return self._export[1].listing()

    def _file_entry(self, scan: CohortScan) -> Entry:
        notes = []
        if scan.namesakes:
            notes.append(
                f"{scan.path.name} and {listed(each.name for each in scan.namesakes)} have one "
                f"name. Only {scan.path.name} is used. If they are different scans, rename one."
            )
        if scan.anatomy and not scan.anatomy.resolve().is_relative_to(self.root):
            notes.append(f"{scan.anatomy.name} lies outside the workbench's folder. Copy it there.")
            scan = attrs.evolve(scan, anatomy=None)
        version = version_of(stamp(scan.path), stamp(scan.anatomy), scan.patient)
        try:
            self.inside(scan.labels)
            return Entry(scan, version, header_of(self.inside(scan.path)), notes=tuple(notes))
        except (InputError, OSError) as error:
            return Entry(scan, version, problem=explain(error, self.root), notes=tuple(notes))

    def _export_entry(self, found: ExportedScan, copy: CohortScan | None) -> Entry:
        path, labels = (self.root / f"{found.name}{end}" for end in (".nii.gz", ".labels.csv"))
        files = copy or CohortScan(found.name, path, found.patient, None, labels)
        files = attrs.evolve(files, anatomy=None)
        pairing = self.settings.pairings.get(found.name, Pairing())
        stamps = list(map(stamp, found.examination_files))
        version = version_of(pairing, files.patient, found.description, stamps)
        if not all(file.resolve().is_relative_to(self.root) for file in found.examination_files):
            problem = "This export lies outside the workbench's folder. Copy it there."
            return Entry(files, version, problem=problem)
        return Entry(files, version, Header.of(found.scan), exported=found, pairing=pairing)


def _is_arranged(scan: CohortScan, alone: set[Path]) -> bool:
    """Whether someone has made a DICOM series a part of the cohort. If not, it is an export's.

    A patient's folder may hold a whole export, so its name counts only for a series that is
    `alone` in its examination.
    """
    if scan.labels.exists() or scan.anatomy:
        return True
    if scan.patient is None:
        return False
    by_folder = scan.patient in scan.name and scan.patient not in scan.path.name
    return not by_folder or scan.path in alone


def _places(found: ExportedScan) -> set[Path]:
    """The paths under which a cohort may list a series."""
    return {*found.files, found.files[0].parent}
