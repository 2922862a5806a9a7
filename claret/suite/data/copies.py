"""Rows that occur twice under different names, which would be tested on what was trained on."""

import hashlib
import math

import attrs
import numpy as np
from scipy.sparse import coo_array

from claret.base.data import Array, Block
from claret.errors import InputError, listed
from claret.suite.data.rounded_copies import rounded_copies

_LOG_ODDS_AGAINST_CHANCE = 15.0
"""How unlikely an equal pair must be anywhere in the table. It is far beyond the usual levels,
because the chance is computed as if the columns were independent, and they never are."""
_MOST_COLUMNS = 200
"""So many columns suffice to tell whether a row could recur by chance."""


def digests(values: Array) -> Array:
    """(rows,) 64-bit numbers, equal for rows that are equal in single precision."""
    with np.errstate(over="ignore"):
        single = np.ascontiguousarray(values, "<c8" if np.iscomplexobj(values) else "<f4") + 0
    single[np.isnan(single)] = np.nan  # it has several bit patterns
    joined = b"".join(hashlib.blake2b(row.tobytes(), digest_size=8).digest() for row in single)
    return np.frombuffer(joined, "<u8")


def telling(values: Array) -> Array:
    """Which rows are too particular to recur by chance, as rows of scores or few counts can."""
    _, first, inverse = np.unique(digests(values), return_index=True, return_inverse=True)
    distinct = values[first].reshape(len(first), -1)
    surprise = np.zeros(len(distinct))
    for column in distinct.T[:: distinct.shape[1] // _MOST_COLUMNS + 1]:
        _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        # A measured value that no other row has is rarer than one in as many as there are rows.
        rarest = max(len(distinct), 1000) if 2 * len(counts) > len(distinct) else len(distinct)
        surprise += np.log(np.where(counts == 1, rarest, len(distinct) / counts))[level]
    varies = (distinct != distinct[:, :1]).any(axis=1)
    rare = surprise > 2 * math.log(len(distinct)) + _LOG_ODDS_AGAINST_CHANCE
    return np.asarray((varies & rare)[inverse])


def join_copies(block: Block, names: Array, in_test_set: Array) -> tuple[Block, list[str]]:
    """Make one patient of all who share a row, and refuse test rows that are training rows.

    Args:
        block: All labeled rows.
        names: The name of each row's block.
        in_test_set: Which rows are in the separate test set.

    Returns:
        The block with its patients joined, and a note that names the copies if there are any.
    """
    _, first, inverse = np.unique(digests(block.values), return_index=True, return_inverse=True)
    original = first[inverse]
    patients = block.patients
    if patients is None:
        patients = np.char.add("row ", np.arange(len(original)).astype(str))
    copies = np.flatnonzero(patients != patients[original])
    across = in_test_set & ~in_test_set[original]
    # Even rows that could recur by chance do not do so for most of a test set of distinct rows.
    distinct = (~in_test_set[first]).sum() > 0.9 * (~in_test_set).sum()
    if not (distinct and across.sum() > in_test_set.sum() / 2) and copies.size:
        copies = copies[telling(block.values)[copies]]
    if not copies.size:
        return block, []

    if (leaked := copies[across[copies]]).size:
        raise _leak("copies", block, names, in_test_set, leaked, original[leaked])
    from scipy.sparse.csgraph import connected_components

    known, number = np.unique(patients, return_inverse=True)
    ends = number[copies], number[original[copies]]
    links = coo_array((np.ones(len(copies)), ends), shape=(len(known), len(known)))
    joined = connected_components(links, directed=False)[1]
    leaders = known[np.unique(joined, return_index=True)[1]]
    note = (
        f"{len(copies):,} rows are copies of rows of other patients: "
        f"{_pairs(block, names, copies, original[copies])}. Patients who "
        "share a row count as one, so that no row is tested on its copy. Check them, and remove "
        "the copies."
    )
    return attrs.evolve(block, patients=leaders[joined[number]]), [note]


def refuse_rounded_copies(block: Block, names: Array, in_test_set: Array) -> None:
    """Refuse test rows that are training rows with more or fewer digits. See `join_copies`."""
    if np.iscomplexobj(block.values) or not in_test_set.any():
        return
    copies, originals = rounded_copies(block.values[~in_test_set], block.values[in_test_set])
    if copies.size:
        rows = np.flatnonzero(in_test_set)[copies], np.flatnonzero(~in_test_set)[originals]
        raise _leak("rounded copies", block, names, in_test_set, *rows)


def _leak(
    what: str, block: Block, names: Array, in_test_set: Array, copies: Array, originals: Array
) -> InputError:
    return InputError(
        f"{len(copies):,} of the {in_test_set.sum():,} test rows are {what} of training rows: "
        f"{_pairs(block, names, copies, originals)}. A test on them says nothing of new patients. "
        "Remove their patients from one of the sets"
    )


def _pairs(block: Block, names: Array, copies: Array, originals: Array) -> str:
    pairs = zip(copies, originals, strict=True)
    return listed((f"{place(block, names, a)} = {place(block, names, b)}" for a, b in pairs), 4)


def place(block: Block, names: Array, row: int) -> str:
    """Where a row stands in its file, given the name of each row's block."""
    where = "" if block.positions is None else ", ".join(map(str, block.positions[row]))
    return f"{names[row]} row {where or row}"
