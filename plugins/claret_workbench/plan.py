"""What a study would learn from, what still stands in its way, and how the page can mend that."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from claret.io import fold_case
from claret_mrsi import CLASSES, is_tumor
from claret_workbench.folder import Folder
from claret_workbench.progress import Progress

FEWEST_PATIENTS = 3
"""With a class: one to test on, and two for tuning."""
_HEALTHY, _, _TUMOR = CLASSES


@attrs.frozen
class ClassPlan:
    """One class of the study.

    Attributes:
        voxels: Those that would be learned from.
        too_poor: Those that would not, for their quality.
        missing: How many more patients it needs.
        scans_to_open: Those of other patients, the least labeled first.
        is_tumor: None while that is unclear.
        asks_role: Whether its name leaves that open.
    """

    name: str
    patients: list[str]
    voxels: int
    too_poor: int
    missing: int
    scans_to_open: list[str]
    is_tumor: bool | None
    asks_role: bool
    skipped: bool


@attrs.frozen
class Obstacle:
    """Something that blocks training, with what the page offers against it.

    Attributes:
        skip: Scans, of which leaving one out helps.
        name_patient: A scan whose patient can be named.
        mix_protocols: Whether accepting several protocols helps.
        set_aside: Label files, of which setting one aside helps.
        forget_missing: Whether removing the rows of missing scans from cohort.csv helps.
        of_files: Whether it hides scans or labels, and so shows on every screen.
    """

    text: str
    skip: tuple[str, ...] = ()
    name_patient: str | None = None
    mix_protocols: bool = False
    set_aside: tuple[str, ...] = ()
    forget_missing: bool = False
    of_files: bool = False


@attrs.frozen
class Plan:
    """The study as the labels and the settings stand.

    Attributes:
        left_out: The labeled scans that the user left out.
        unreadable: Those that cannot be opened, and are left out too.
        options: For `claret.open_data`.
    """

    classes: list[ClassPlan]
    obstacles: list[Obstacle]
    left_out: list[str]
    unreadable: list[str]
    options: dict[str, Any]
    ready: bool

    @classmethod
    def of(cls, folder: Folder, scans: Sequence[Progress], task: Mapping[str, Any]) -> "Plan":
        """`task` is the suite's table ``tasks.class``."""
        skipped = folder.settings.skipped_scans
        labeled = [scan for scan in scans if scan.entry.files.labels.exists()]
        unreadable = [scan.entry.name for scan in labeled if scan.problem]
        left_out = [s.entry.name for s in labeled if s.entry.name in skipped and not s.problem]
        usable = [scan for scan in scans if not scan.problem and scan.entry.name not in skipped]
        used = [scan for scan in usable if scan.counts]
        classes = _classes(folder, usable, task)
        obstacles = [
            *_of_files(folder),
            *_unnamed(used),
            *_copies(used),
            *_protocols(used, folder.settings.mixed_protocols),
        ]
        learned = [each for each in classes if not each.skipped]
        if len(learned) < 2:
            obstacles.append(Obstacle("A study tells classes apart, so it needs at least two."))
        names = {scan.entry.name for scan in used}
        present = [each for each in classes if each.voxels or each.too_poor]
        options = {
            "skip": [scan.entry.name for scan in labeled if scan.entry.name not in names],
            "mixed_protocols": folder.settings.mixed_protocols,
            "tumor": [each.name for each in present if each.is_tumor],
            "not_tumor": [each.name for each in present if not each.is_tumor],
        }
        complete = all(not each.missing and each.is_tumor is not None for each in learned)
        return cls(classes, obstacles, left_out, unreadable, options, complete and not obstacles)


def _patient(scan: Progress) -> str:
    return fold_case(scan.entry.files.patient or scan.entry.name)


def _classes(folder: Folder, scans: list[Progress], task: Mapping[str, Any]) -> list[ClassPlan]:
    """Until two classes have voxels to learn from, healthy and tumor are asked for."""
    settings, poor = folder.settings, task.get("unless", {}).get("quality", ())
    spellings = {fold_case(name): name for name in (*CLASSES, *settings.classes)}
    good: dict[str, Counter[int]] = {}
    too_poor: Counter[str] = Counter()
    for number, scan in enumerate(scans):
        for (quality, typed), count in scan.counts.items():
            if typed and typed not in task.get("exclude", ()):
                name = spellings.get(fold_case(typed), typed)
                good.setdefault(name, Counter())
                if quality in poor:
                    too_poor[name] += count
                else:
                    good[name][number] += count
    for name in (_HEALTHY, _TUMOR):
        if len(set(good) - set(settings.skipped_classes)) < 2:
            good.setdefault(name, Counter())
    plans = []
    for name in sorted(good, key=lambda name: (name not in CLASSES, name)):
        having = {_patient(scans[n]): scans[n].entry for n in good[name]}
        others = [scan for scan in scans if _patient(scan) not in having]
        others.sort(key=lambda scan: sum(scan.counts.values()))
        plans.append(
            ClassPlan(
                name,
                patients=[entry.files.patient or entry.name for entry in having.values()],
                voxels=good[name].total(),
                too_poor=too_poor[name],
                missing=max(FEWEST_PATIENTS - len(having), 0),
                scans_to_open=[scan.entry.name for scan in others],
                is_tumor=settings.is_tumor.get(name, is_tumor(name)),
                asks_role=is_tumor(name) is None,
                skipped=name in settings.skipped_classes,
            )
        )
    return plans


def _of_files(folder: Folder) -> Iterator[Obstacle]:
    """A folder that cannot be listed, and label files that would go unused."""
    if folder.problem:
        yield Obstacle(folder.problem, forget_missing=bool(folder.missing), of_files=True)
    for stray in folder.stray_labels:
        file, rivals = folder.relative(stray), []
        for files in (entry.files for entry in folder.entries.values()):
            stem = fold_case(files.name)
            if fold_case(file).startswith(f"{stem}.") and files.labels.exists():
                rivals.append(folder.relative(files.labels))
        if rivals:
            text = f"One scan has two label files, {rivals[0]} and {file}. Only the first is shown."
        else:
            text = f"No scan has the name of {file}, so these labels would go unused."
        yield Obstacle(text, set_aside=(file, *rivals[:1]), of_files=True)


def _unnamed(scans: list[Progress]) -> Iterator[Obstacle]:
    for name in (scan.entry.name for scan in scans if scan.entry.files.patient is None):
        text = f"Whose scan is {name}? Give all scans of one person the same pseudonym."
        yield Obstacle(text, skip=(name,), name_patient=name)


def _copies(scans: list[Progress]) -> Iterator[Obstacle]:
    owners: dict[object, Progress] = {}
    for scan in scans:
        first = owners.setdefault(scan.entry.header and scan.entry.header.fingerprint, scan)
        if _patient(first) != _patient(scan):
            one, other = first.entry.name, scan.entry.name
            text = f"{one} and {other} hold the same signals, but belong to different patients."
            yield Obstacle(text, skip=(one, other))


def _protocols(scans: list[Progress], mixed: bool) -> Iterator[Obstacle]:
    protocols = {s.entry.name: s.entry.header.protocol for s in scans if s.entry.header}
    counts = Counter(protocols.values())
    stated = [each for each in counts if each.echo_time_ms is not None]
    usual = max(
        stated or counts,
        key=lambda one: sum(n for other, n in counts.items() if not other.differences(one)),
        default=None,
    )
    for name, protocol in protocols.items():
        if usual is None or not (differences := protocol.differences(usual)):
            continue
        can_mix = protocol.nucleus == usual.nucleus
        if not (mixed and can_mix):
            said = "; ".join(f"the {what} is {own}, not {most}" for what, own, most in differences)
            text = (
                f"{name} differs from the other scans: {said}. A classifier could learn this "
                "difference instead of the tissue's."
            )
            yield Obstacle(text, skip=(name,), mix_protocols=can_mix)
