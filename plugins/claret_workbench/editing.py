"""Changes to a label file that never overwrite what someone else has written."""

import threading
from collections.abc import Sequence

import attrs

from claret import InputError
from claret.io import fold_case
from claret_mrsi import CohortScan, Label, Voxel, read_labels, standard_name, write_labels
from claret_workbench.folder import grid_of

MOST_LETTERS = 2000

_editing = threading.Lock()


class Conflict(Exception):
    """A voxel no longer has the label that the page showed."""


@attrs.frozen
class Change:
    """One voxel's label as the page shows it, and as it should be."""

    voxel: Voxel
    before: Label
    after: Label


def current_labels(scan: CohortScan) -> dict[Voxel, Label]:
    """As the file has them now."""
    return read_labels(scan.labels, grid_of(scan.path)) if scan.labels.exists() else {}


def apply_changes(scan: CohortScan, changes: Sequence[Change]) -> None:
    """Make all changes or none. They are on the disk when this returns.

    The file is read again first, so changes to other voxels from elsewhere are kept.
    """
    with _editing:
        labels = current_labels(scan)
        for change in changes:
            _check(change, grid_of(scan.path))
            if _key(labels.get(change.voxel, Label())) != _key(change.before):
                raise Conflict(
                    f"The voxel {change.voxel} was changed elsewhere, so your change was not "
                    "saved. The labels now shown are the file's."
                )
            name = standard_name(change.after.class_name.strip())
            labels[change.voxel] = attrs.evolve(change.after, class_name=name)
        write_labels(labels, scan.labels)


def _key(label: Label) -> tuple[str, ...]:
    return tuple(map(fold_case, attrs.astuple(label)))


def _check(change: Change, grid: tuple[int, ...]) -> None:
    if not all(0 <= index < size for index, size in zip(change.voxel, grid, strict=True)):
        raise InputError(f"The voxel {change.voxel} lies outside the scan")
    text = " ".join((change.after.note + change.after.class_name).split())
    if len(text) > MOST_LETTERS or any(ord(letter) < 32 for letter in text):
        raise InputError(f"A note is limited to {MOST_LETTERS:,} printable letters")
