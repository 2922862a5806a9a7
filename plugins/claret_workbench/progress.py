"""How far each scan is labeled, for the list of scans and for the plan of a study."""

from collections import Counter
from typing import Any

import attrs

from claret import InputError
from claret.io import fold_case
from claret_mrsi import CLASSES
from claret_workbench.editing import LabelFile
from claret_workbench.folder import Folder
from claret_workbench.messages import explain
from claret_workbench.scans import Entry


@attrs.frozen
class Progress:
    """One scan's labels in numbers.

    Attributes:
        counts: The voxels by quality and class.
        overwritten: How many saved labels another program has changed.
        problem: Why the scan or its labels cannot be read.
    """

    entry: Entry
    counts: dict[tuple[str, str], int] = attrs.field(factory=dict)
    overwritten: int = 0
    problem: str = ""

    @classmethod
    def of(cls, folder: Folder, entry: Entry) -> "Progress":
        file = LabelFile(folder, entry)
        try:
            pairs = ((label.quality, label.class_name) for label in file.current().values())
            return cls(entry, Counter(filter(any, pairs)), len(file.overwritten()))
        except (InputError, OSError) as error:
            return cls(entry, problem=explain(error, folder.root))

    def for_page(self) -> dict[str, Any]:
        entry = self.entry
        return {
            "name": entry.name,
            "patient": entry.files.patient,
            "version": entry.version,
            "series": entry.exported and entry.exported.description,
            "problem": self.problem,
            "notes": entry.notes,
            "labeled": sum(self.counts.values()),
            "overwritten": self.overwritten,
        }


def progress_of_all(folder: Folder) -> list[Progress]:
    """All scans as they are now. A class that is new gets the next digit."""
    with folder.lock:
        folder.refresh()
        scans = [Progress.of(folder, entry) for entry in folder.entries.values()]
        known = {fold_case(name) for name in ("", *CLASSES, *folder.settings.classes)}
        names = {fold_case(name): name for scan in scans for _, name in scan.counts}
        if new := sorted(name for key, name in names.items() if key not in known):
            folder.change_settings({"classes": [*folder.settings.classes, *new]})
        return scans
