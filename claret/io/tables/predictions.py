"""A table's predictions, with its identifiers and by patient where the study judged those."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from claret.base.data import Array
from claret.base.source import Answer
from claret.io.tables.table import patient_key

UNFAMILIAR = "unfamiliar"


def prediction_columns(
    answer: Answer, identifiers: Mapping[str, Array], patients: Array | None, unfamiliar: Array
) -> dict[str, Any]:
    """The identifiers, ``label`` and one ``p_<class>`` per class.

    Where the study judged patients and `patients` are known, each has one row: the mean
    probabilities and the majority's call of the familiar rows, as in the study's figures. A patient
    is unfamiliar if at least half of the rows are.
    """
    shares, calls = answer.probabilities, answer.decisions
    if answer.per_patient and patients is not None:
        keys = [patient_key(name) or f" {row}" for row, name in enumerate(patients)]
        case = pd.factorize(np.array(keys))[0]
        first, rows = np.unique(case, return_index=True)[1], np.bincount(case)
        counted = np.bincount(case, ~unfamiliar)

        def mean(values: Array) -> Array:
            sums = np.column_stack([np.bincount(case, column * ~unfamiliar) for column in values.T])
            return sums / np.maximum(counted, 1)[:, None]

        shares, votes = mean(shares), mean(np.eye(len(answer.classes))[calls])
        calls = np.where(votes == votes.max(axis=1, keepdims=True), shares, -1).argmax(axis=1)
        unfamiliar = 2 * counted <= rows
        identifiers = {
            name: cells[first]
            for name, cells in identifiers.items()
            if cells is patients or (cells == cells[first][case]).all()
        } | {"rows": rows}
    shares = np.where(unfamiliar[:, None], np.nan, shares)
    found = {
        "label": np.where(unfamiliar, UNFAMILIAR, np.array(answer.classes)[calls]).tolist(),
        **{f"p_{name}": shares[:, k] for k, name in enumerate(answer.classes)},
    }
    return {name: cells for name, cells in identifiers.items() if name not in found} | found
