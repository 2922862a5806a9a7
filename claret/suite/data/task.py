"""A task: which rows are learned from, and as which classes."""

import re
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from claret.base.component import Parameter
from claret.base.data import Array, Block
from claret.errors import InputError, listed
from claret.io.tables.table import fold_case

MOST_CLASSES = 100
_NEGATIVE_WORDS = (
    r"healthy|normals?|controls?|ctrl?|ctl|hc|benign|no|not|non|none|negative|neg|false|absent"
    r"|unaffected|untreated|sham|placebo|wild ?type|wt"
)


def _negativity(name: str) -> int:
    """2 for a name that means the absence of disease, 1 for one that has such a word, else 0."""
    words = re.sub(r"[\W_]+", " ", fold_case(name)).strip()
    if re.fullmatch(rf"{_NEGATIVE_WORDS}|0|n", words) or fold_case(name) in ("-1", "-"):
        return 2
    return int(bool(re.search(rf"\b({_NEGATIVE_WORDS})\d*\b|^non(tum|canc|malig|diab)", words)))


@attrs.frozen
class Task:
    """Its name in the suite is that of the labels that it learns."""

    positive: str | None = None
    """By default the rarest of the classes whose names do not mean healthy."""
    negative: str | None = None
    """A class that is never made the positive one by default."""
    exclude: tuple[str, ...] = ()
    """Labels that are no class to learn."""
    merge: Mapping[str, str] = attrs.field(factory=dict)
    """Labels to learn under another name."""
    unless: Mapping[str, tuple[str, ...]] = attrs.field(factory=dict)
    """Rows that have these labels in another task are set aside: predicted, but not learned."""
    optional: bool = False
    """Pass the task over, with a note, if the labels do not suffice for it."""
    min_sensitivity: float | None = None
    """Lower the threshold where less than this share of the positive class would be found."""

    def __attrs_post_init__(self) -> None:
        declared = Parameter("min_sensitivity", float | None, None, above=0, maximum=1)
        declared.check(self.min_sensitivity)


@attrs.frozen(eq=False)
class Selection:
    """A task's view of the labeled rows."""

    classes: tuple[str, ...]
    labels: Array
    """Each row's class number; −1 if it has none."""
    used: Array
    set_aside: Array
    excluded: Array
    left_out: str
    """How many rows are excluded or set aside and why, in words."""

    @classmethod
    def of(cls, name: str, task: Task, block: Block) -> "Selection":
        """Apply a task to rows. Labels that differ only in letter case are one class."""
        spellings, keys = _labels(block, name)
        merge = {fold_case(old): new for old, new in task.merge.items()}
        for old, new in merge.items():
            keys = np.where(keys == old, fold_case(new), keys)
            spellings.setdefault(fold_case(new), new)
        excluded = np.isin(keys, [fold_case(label) for label in task.exclude])
        set_aside = np.zeros(len(keys), bool)
        for other, labels in task.unless.items():
            set_aside |= np.isin(_labels(block, other)[1], [fold_case(label) for label in labels])
        used = (keys != "") & ~excluded & ~set_aside
        classes = np.unique(keys[used])
        if not 2 <= len(classes) <= MOST_CLASSES:
            raise InputError(
                f"The labels in {name!r} must have 2 to {MOST_CLASSES} classes. "
                f"They have {len(classes)}: {listed(spellings[key] for key in classes)}"
            )
        codes = np.where(np.isin(keys, classes), np.searchsorted(classes, keys), -1)
        names = tuple(spellings[key] for key in classes)
        set_aside &= codes >= 0
        reasons = " or ".join(f"{other} {' or '.join(them)}" for other, them in task.unless.items())
        parts = (
            [f"{excluded.sum():,} labeled {' or '.join(task.exclude)}"] if excluded.any() else []
        )
        if set_aside.any():
            parts.append(f"{set_aside.sum():,} set aside for {reasons}")
        return cls(names, codes, used, set_aside, excluded, " and ".join(parts))

    def left_out_note(self, unit: str) -> list[str]:
        """A sentence on the labeled rows that are not used, if there are any."""
        if not (left_out := (self.excluded | self.set_aside).sum()):
            return []
        labeled = self.used.sum() + left_out
        return [
            f"These figures leave out {left_out / labeled:.0%} of the {labeled:,} labeled "
            f"{unit}s: {self.left_out}."
        ]

    def find(self, label: Any) -> int | None:
        """A class's number."""
        keys = [fold_case(name) for name in self.classes]
        return keys.index(fold_case(label)) if fold_case(label) in keys else None

    def require(self, label: Any) -> int:
        """Like `find`, with an error that lists the classes."""
        if (number := self.find(label)) is None:
            raise InputError(
                f"There is no class {label!r}. The classes are: {listed(self.classes)}"
            )
        return number

    def positive(self, task: Task, wish: str | None) -> int:
        """The wished-for class if this task has it, else the task's, else the disease.

        Names such as healthy or control are negative. Among the others, the rarest is taken.
        """
        if wish is not None and self.find(wish) is not None:
            return self.require(wish)
        if task.positive is not None:
            return self.require(task.positive)
        counts, never = (
            np.bincount(self.labels[self.used]),
            task.negative and self.find(task.negative),
        )
        return min(
            reversed(range(len(self.classes))),
            key=lambda k: (k == never, _negativity(self.classes[k]), counts[k]),
        )


def _labels(block: Block, name: str) -> tuple[dict[str, str], Array]:
    """The first spelling of each label by its key, and each row's key."""
    columns = {fold_case(task): labels for task, labels in block.labels.items()}
    column = columns.get(fold_case(name), np.full(len(block.values), ""))
    labels, first, codes = np.unique(column, return_index=True, return_inverse=True)
    spellings = {fold_case(label): str(label) for label in labels[np.argsort(-first)]}
    return spellings, np.array([fold_case(label) for label in labels], str)[codes]
