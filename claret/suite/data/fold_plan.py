"""Which of a task's rows are held out together."""

import attrs
import numpy as np

from claret.base.data import Array, Block, Split
from claret.errors import InputError
from claret.io.tables.table import fold_case
from claret.runtime import generator
from claret.suite.data.folds import assign_folds, mixed_folds
from claret.suite.data.task import Selection

MOST_FOLDS = 200


@attrs.frozen(eq=False)
class FoldPlan:
    """Cross-validation or a separate test set, over all labeled rows."""

    patients: Array
    """Each row's patient number."""
    patient_names: tuple[str, ...]
    """Empty if the rows are independent."""
    fold_of: Array
    """The fold that holds each row out; −1 for the training rows of a separate test set."""
    fold_names: tuple[str, ...]

    @classmethod
    def of(cls, block: Block, selection: Selection, in_test_set: Array, folds: int) -> "FoldPlan":
        """Plan the folds, and refuse a plan in which tuning would be left without a class."""
        patients, names = _numbered(block.patients, len(in_test_set))
        fold_names: tuple[str, ...]
        if in_test_set.any():
            fold_of, fold_names = np.where(in_test_set, 0, -1), ("test set",)
        elif block.folds is not None:
            fold_of, fold_names = _given_folds(block.folds, selection.used, patients, names)
        else:
            used, fold_of_patient = selection.used, np.zeros(patients.max() + 1, int)
            rows = selection.labels[used], patients[used]
            folds = mixed_folds(*rows, folds, fewest=3)
            fold_of_patient[patients[used]] = assign_folds(*rows, folds, generator("folds"))
            fold_of = fold_of_patient[patients]
            fold_names = tuple(str(fold) for fold in range(fold_of.max() + 1))
        design = cls(patients, names, fold_of, fold_names)
        design._check(selection)
        return design

    def split(self, fold: int, used: Array) -> Split:
        """The used rows outside and inside a fold."""
        inside = self.fold_of == fold
        return Split(np.flatnonzero(used & ~inside), np.flatnonzero(used & inside))

    def _check(self, selection: Selection) -> None:
        for fold, fold_name in enumerate(self.fold_names):
            split = self.split(fold, selection.used)
            if not len(split.test):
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


def _numbered(names: Array | None, rows: int) -> tuple[Array, tuple[str, ...]]:
    if names is None:
        return np.arange(rows), ()
    spellings, codes = np.unique(names, return_inverse=True)
    keys = [fold_case(name) for name in spellings]
    _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
    return merged[codes], tuple(spellings[first].tolist())


def _given_folds(
    folds: Array, used: Array, patients: Array, patient_names: tuple[str, ...]
) -> tuple[Array, tuple[str, ...]]:
    fold_of_used, names = _numbered(folds[used], 0)
    if not 2 <= len(names) <= MOST_FOLDS:
        raise InputError(
            f"The column of folds must have 2 to {MOST_FOLDS} values, not {len(names)}"
        )
    fold_of_patient = np.zeros(patients.max() + 1, int)
    fold_of_patient[patients[used]] = fold_of_used
    if (torn := patients[used][fold_of_patient[patients[used]] != fold_of_used]).size:
        raise InputError(f"The patient {patient_names[torn[0]]} is in two of the given folds")
    return fold_of_patient[patients], names
