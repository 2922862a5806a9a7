"""Finding a table's column of patients, and refusing a choice that would split a patient."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from claret.base.data import Array
from claret.errors import InputError
from claret.io.tables.table import Table, fold_case, patient_key

_PATIENT = re.compile(
    r"(patient|patienten|pat|pt|subject|subj|participant|person|individual|donor|volunteer|proband"
    r"|animal|mouse|rat|speaker)(id|no|nr|num|number|name|code)?|case(id|no|nr|num|number)|pid|mrn"
)
_VISIT = re.compile(r"[_ -](v|visit|rep|replicate)[_ -]?\d{1,2}$", re.IGNORECASE)
_FEWEST_PATIENTS = 8
"""A column with fewer values is more likely a subtype, a site or a sex than a list of patients."""


def is_patient_heading(column: str) -> bool:
    """Whether a heading names patients, as ``Patient ID`` or ``animal`` do."""
    return bool(_PATIENT.fullmatch(re.sub(r"[\W_]+", "", fold_case(column))))


def without_visits(names: Array) -> Array:
    """``P07_V1`` and ``P07_V2`` as ``P07``, if that joins some names and leaves many patients."""
    stems = np.array([_VISIT.sub("", name) for name in names], str)
    return stems if _FEWEST_PATIENTS <= len(set(stems)) < len(set(names)) else names


def column_of_split_patients(
    table: Table,
    labels: Array,
    patients: Array | None,
    suspects: Iterable[str],
    cleared: Collection[str],
) -> str | None:
    """A column which shows that rows of one patient would fall into different folds, if any.

    Args:
        table: The labeled rows.
        labels: Their classes.
        patients: Their patients as chosen so far; None if they are taken as independent.
        suspects: Columns that may list patients under any heading. Where each row is taken for
            another patient, one does if it has many values that repeat, each within one class.
        cleared: Columns that the user has given another role.
    """
    units = np.arange(len(table)) if patients is None else _codes(patients)
    headed = [column for column in table.columns if is_patient_heading(column)]
    unheaded = suspects if units.max() + 1 == len(table) else ()
    for column in (each for each in dict.fromkeys([*headed, *unheaded]) if each not in cleared):
        names = without_visits(table.names(column))
        known = names != ""
        if not known.any():
            continue
        values, classes = _codes(names[known]), _codes(labels[known])
        count, rows = values.max() + 1, np.bincount(values)
        if _pairs(values, units[known]) == count:
            continue
        if column in headed:
            lists_patients = count > len(set(labels))  # else it says patient or control, yes or no
        else:
            repeats = rows[rows > 1].sum() > 0.8 * len(table)
            lists_patients = (
                count >= _FEWEST_PATIENTS and repeats and _pairs(values, classes) == count
            )
        if lists_patients:
            return column
    return None


def split_patients_error(table: Table, column: str) -> InputError:
    """For what `column_of_split_patients` found."""
    names = without_visits(table.names(column))
    names = names[names != ""]
    return InputError(
        f"{table.name}: the column {column!r} looks like the patients: it has "
        f"{_codes(names).max() + 1} values in {len(names)} rows. Rows of one patient in different "
        f'folds fake success. Give --group "{column}". If it is something else, delete that column'
    )


def _codes(names: Array) -> Array:
    codes, distinct = pd.factorize(names)
    return np.asarray(pd.factorize(np.array([patient_key(name) for name in distinct]))[0][codes])


def _pairs(one: Array, other: Array) -> int:
    return len(np.unique(one * (other.max() + 1) + other))
