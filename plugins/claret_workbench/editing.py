"""Changes to a label file that never overwrite someone else's, and are not overwritten unseen."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from claret import InputError
from claret.errors import reading
from claret.io import fold_case, staged
from claret_mrsi import Label, Voxel, read_labels, standard_name, write_labels
from claret_workbench.caching import cached_by_file, stamp, version_of
from claret_workbench.folder import Folder
from claret_workbench.scans import Entry, copy_into_cohort
from claret_workbench.settings import OWN_FOLDER

MOST_LETTERS = 2000

Labels = Mapping[Voxel, Label]


class Conflict(InputError):
    """What the page showed is no longer what the server has."""


@attrs.frozen
class Change:
    """One voxel's label as the page shows it, and as it should be."""

    voxel: Voxel
    before: Label
    after: Label


@attrs.frozen
class LabelFile:
    """A scan's labels, and a journal of the last one that the workbench saved in each voxel."""

    folder: Folder
    entry: Entry

    @property
    def _journal(self) -> Path:
        name = f"saved-{version_of(self.entry.name, self.entry.header)}.json"
        return self.folder.root / OWN_FOLDER / name

    @property
    def version(self) -> str:
        return version_of(self.entry.files.labels, stamp(self.entry.files.labels))

    def current(self) -> Labels:
        """As the file has them now."""
        return _labels(self.entry.files.labels, self.entry.grid)

    def overwritten(self) -> Labels:
        """The labels that were saved here, and that another program has changed since."""
        now, saved = self.current(), _saved(self._journal)
        return {v: label for v, label in saved.items() if not _same(label, now.get(v, Label()))}

    def accept_overwritten(self) -> None:
        with self.folder.lock:
            lost = self.overwritten()
            self._record({v: label for v, label in _saved(self._journal).items() if v not in lost})

    def apply(self, changes: Sequence[Change]) -> None:
        """Make all changes or none. They are on the disk when this returns.

        Changes to other voxels from elsewhere are kept. A change may be sent twice.
        """
        with self.folder.lock:
            labels, made = self.current(), {}
            for change in changes:
                _check(change, self.entry.grid)
                now = labels.get(change.voxel, Label())
                if not (_same(now, change.before) or _same(now, change.after)):
                    said = ", ".join(filter(None, attrs.astuple(now))) or "no label"
                    raise Conflict(f"The voxel {change.voxel} was changed elsewhere, to: {said}")
                name = standard_name(change.after.class_name.strip())
                made[change.voxel] = attrs.evolve(change.after, class_name=name)
            saved = _saved(self._journal)
            copy_into_cohort(self.entry)
            write_labels({**labels, **made}, self.entry.files.labels)
            self._record({**saved, **made})

    def _record(self, labels: Labels) -> None:
        with staged(self.folder.inside(self._journal)) as scratch:
            scratch.write_text(json.dumps(rows_of(labels)), "utf-8")


def rows_of(labels: Labels) -> list[tuple[Voxel, tuple[str, str, str]]]:
    """For JSON: each voxel with its quality, class and note."""
    return [(voxel, (each.quality, each.class_name, each.note)) for voxel, each in labels.items()]


@cached_by_file(512)
def _labels(path: Path, grid: tuple[int, ...]) -> Labels:
    return read_labels(path, grid) if path.exists() else {}


@cached_by_file(512)
def _saved(path: Path) -> Labels:
    if not path.exists():
        return {}
    with reading(path, "the workbench's record of saved labels"):
        return {tuple(voxel): Label(*label) for voxel, label in json.loads(path.read_bytes())}


def _same(one: Label, other: Label) -> bool:
    """But for the spellings that reading a file makes alike."""

    def key(label: Label) -> list[str]:
        parts = label.quality, standard_name(label.class_name), label.note
        return [" ".join(fold_case(part).split()) for part in parts]

    return one == other or key(one) == key(other)


def _check(change: Change, grid: tuple[int, ...]) -> None:
    if not all(0 <= index < size for index, size in zip(change.voxel, grid, strict=True)):
        raise InputError(f"The voxel {change.voxel} lies outside the scan")
    text = " ".join((change.after.note + change.after.class_name).split())
    if len(text) > MOST_LETTERS or any(ord(letter) < 32 for letter in text):
        raise InputError(f"A note is limited to {MOST_LETTERS:,} printable letters")
