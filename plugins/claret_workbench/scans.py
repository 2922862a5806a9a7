"""One scan of the folder, whether it is a file of the cohort or a series of a PACS export."""

import functools
from pathlib import Path

import attrs

from claret import InputError
from claret.io import Image, staged, write_image
from claret_mrsi import (
    CohortScan,
    ExportedScan,
    PairedScan,
    Protocol,
    Scan,
    read_anatomy,
    read_scan,
    write_scan,
)
from claret_workbench.caching import cached_by_file
from claret_workbench.settings import Pairing


@attrs.frozen
class Header:
    """What the list of scans needs of one."""

    grid: tuple[int, int, int]
    protocol: Protocol
    fingerprint: str

    @classmethod
    def of(cls, scan: Scan) -> "Header":
        return cls(scan.grid, scan.protocol, scan.fingerprint())


@cached_by_file(4096)
def header_of(path: Path) -> Header:
    return Header.of(read_scan(path))


@attrs.frozen
class Entry:
    """A scan in the list. Entries are equal as long as they would open the same.

    Attributes:
        files: Where the scan, its anatomy and its labels are. An exported scan is copied there
            with its first label.
        version: Changes with the signals and the anatomy.
        header: None if the scan cannot be opened; `problem` then says why.
        notes: What the user must know of its files.
    """

    files: CohortScan
    version: str
    header: Header | None = None
    problem: str = ""
    notes: tuple[str, ...] = ()
    exported: ExportedScan | None = attrs.field(default=None, eq=False)
    pairing: Pairing = attrs.field(factory=Pairing, eq=False)

    @property
    def name(self) -> str:
        return self.files.name

    @property
    def grid(self) -> tuple[int, int, int]:
        if self.header is None:
            raise InputError(self.problem)
        return self.header.grid


@functools.lru_cache(3)
def opened(entry: Entry) -> PairedScan:
    """The signals with their anatomy and water. The choices say why there is no anatomy."""
    if exported := entry.exported:
        anatomy, water = entry.pairing.anatomy, entry.pairing.water
        return exported.paired(
            anatomy if anatomy in exported.anatomies() else None,
            water if water in exported.waters() else None,
        )
    scan = read_scan(entry.files.path)
    image, choice = _anatomy(entry, scan)
    return PairedScan(entry.name, scan, scan.water, image, (choice,))


def _anatomy(entry: Entry, scan: Scan) -> tuple[Image | None, str]:
    if scan.affine is None:
        return None, "There is no anatomy: the scan states no position, nor left and right."
    if entry.files.anatomy is None:
        wanted = f"{Path(entry.name).name}_T2w.nii.gz"
        return None, f"There is no anatomy. To see it, put an image named {wanted} beside the scan."
    try:
        return read_anatomy(entry.files.anatomy), f"The anatomy is {entry.files.anatomy.name}."
    except InputError as error:
        return None, f"There is no anatomy. {error}"


def copy_into_cohort(entry: Entry) -> None:
    """Write an exported scan under its pseudonym, so that its labels outlast the export."""
    if entry.exported and not entry.files.path.exists():
        copy_companions(entry)
        write_scan(entry.exported.scan, entry.files.path)


def copy_companions(entry: Entry) -> None:
    """Write an exported scan's anatomy and water, as they are paired now, beside its copy."""
    if entry.exported is None:
        return
    paired, stem = opened(entry), entry.name.removesuffix("_mrsi")
    if paired.anatomy is not None:
        with staged(entry.files.path.with_name(f"{entry.name}_anat.nii.gz")) as scratch:
            write_image(paired.anatomy, scratch)
    if paired.water is not None:
        water = attrs.evolve(paired.water, water_suppressed=False)
        write_scan(water, entry.files.path.with_name(f"{stem}_mrsref.nii.gz"))
