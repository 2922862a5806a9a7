"""Which of a task's rows are held out together."""

from itertools import product

import attrs
import numpy as np

from claret.base.data import Array, Block, Split
from claret.errors import InputError
from claret.io.tables.table import patient_key
from claret.runtime import generator
from claret.suite.data.folds import assign_folds, mixed_folds
from claret.suite.data.task import Selection

MOST_FOLDS = 200
MOST_REPEATS = 100


def default_repeats(patients: int, rows: int) -> int:
    """Five for a small study, whose winner depends on the folds, and fewer as it grows.

    Above 300 patients the folds hardly matter, and above 2,500 rows a repeat takes too long.
    """
    return max(min(5, 600 // patients, 5000 // rows), 1)


@attrs.frozen(eq=False)
class FoldPlan:
    """Cross-validation or a separate test set, over all labeled rows."""

    patients: Array
    """Each row's patient number."""
    patient_names: tuple[str, ...]
    """Empty if the rows are independent."""
    fold_of: Array
    """(repeats, rows): the fold that holds each row out; −1 for training rows beside a test set."""
    fold_names: tuple[str, ...]
    by_site: bool = False
    """Whether the user gave the folds, and they are more than single patients."""

    @classmethod
    def of(
        cls,
        block: Block,
        selection: Selection,
        in_test_set: Array,
        folds: int,
        repeats: int | None = None,
    ) -> "FoldPlan":
        """Plan the folds, and refuse a plan in which tuning would be left without a class.

        Only folds that are drawn at random are repeated; by default `default_repeats` times.
        """
        patients, names = numbered(block.patients, len(in_test_set))
        used = selection.used
        labels, holders = selection.labels[used], patients[used]
        count = len(np.unique(holders))
        if (repeats or 1) > 1 and (in_test_set.any() or block.folds is not None):
            raise InputError("A test set and given folds are the same every time: drop the repeats")
        if in_test_set.any():
            design = cls(patients, names, np.where(in_test_set, 0, -1)[None], ("test set",))
        elif block.folds is not None:
            fold_of, sites = _given_folds(block.folds, used, patients, names)
            design = cls(patients, names, fold_of[None], sites, by_site=len(sites) < count)
            if design.by_site:
                _refuse_confounded_sites(selection, fold_of)
        else:
            folds = min(mixed_folds(labels, holders, folds, fewest=3), count)
            repeats = repeats or (1 if folds == count else default_repeats(count, len(labels)))
            by_patient = np.zeros((repeats, patients.max() + 1), int)
            for repeat, fold_of in enumerate(by_patient):
                rng = generator("folds", repeat) if repeat else generator("folds")
                fold_of[holders] = assign_folds(labels, holders, folds, rng)
            design = cls(patients, names, by_patient[:, patients], tuple(map(str, range(folds))))
        design.check(selection, selection.used)
        return design

    @property
    def repeats(self) -> int:
        return len(self.fold_of)

    def split(self, fold: int, used: Array, repeat: int = 0) -> Split:
        """The used rows outside and inside a fold."""
        inside = self.fold_of[repeat] == fold
        return Split(np.flatnonzero(used & ~inside), np.flatnonzero(used & inside))

    def training_patients(self, used: Array) -> float:
        """How many patients a fold's models learn from, on average."""
        splits = (self.split(fold, used) for fold in range(len(self.fold_names)))
        return float(np.mean([len(np.unique(self.patients[each.train])) for each in splits]))

    def check(self, selection: Selection, tested: Array) -> None:
        """Refuse a fold that lacks `tested` rows, or has too few patients to learn a class from."""
        for repeat, (fold, fold_name) in product(range(self.repeats), enumerate(self.fold_names)):
            split = self.split(fold, selection.used, repeat)
            if not tested[self.fold_of[repeat] == fold].any():
                raise InputError(f"The {fold_name} has no labeled rows")
            for number, name in enumerate(selection.classes):
                training = split.train[selection.labels[split.train] == number]
                if len(np.unique(self.patients[training])) < 2:
                    holders = self.patients[selection.used & (selection.labels == number)]
                    raise InputError(
                        f"Too few patients have the class {name!r}: {len(np.unique(holders))}. "
                        f"Tuning needs two besides those held out, here in fold {fold_name}. "
                        "Add patients, use more folds, or leave the class out"
                    )


def _refuse_confounded_sites(selection: Selection, site_of: Array) -> None:
    labels, sites = selection.labels[selection.used], site_of[selection.used]
    for number, name in enumerate(selection.classes):
        if not np.intersect1d(sites[labels == number], sites[labels != number]).size:
            raise InputError(
                f"Class and site coincide: no site of --fold-by has both {name!r} and another "
                "class. A difference between the classes cannot be told apart from one between "
                "the sites, so nothing can be claimed. Add patients of both classes from one site"
            )


def numbered(names: Array | None, rows: int) -> tuple[Array, tuple[str, ...]]:
    """Each row's patient number, and the names by number. Without names, each row is another."""
    if names is None:
        return np.arange(rows), ()
    spellings, codes = np.unique(names, return_inverse=True)
    keys = [patient_key(name) for name in spellings]
    _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
    return merged[codes], tuple(spellings[first].tolist())


def _given_folds(
    folds: Array, used: Array, patients: Array, patient_names: tuple[str, ...]
) -> tuple[Array, tuple[str, ...]]:
    fold_of_used, names = numbered(folds[used], 0)
    if not 2 <= len(names) <= MOST_FOLDS:
        raise InputError(
            f"The column of folds must have 2 to {MOST_FOLDS} values, not {len(names)}"
        )
    fold_of_patient = np.zeros(patients.max() + 1, int)
    fold_of_patient[patients[used]] = fold_of_used
    if (torn := patients[used][fold_of_patient[patients[used]] != fold_of_used]).size:
        raise InputError(f"The patient {patient_names[torn[0]]} is in two of the given folds")
    return fold_of_patient[patients], names
