"""Folds that keep each patient's rows together and spread each class evenly."""

import numpy as np
from numpy.random import Generator

from claret.base.data import Array, Split


def assign_folds(labels: Array, patients: Array, folds: int, rng: Generator) -> Array:
    """Each row's fold. With fewer patients than `folds`, each patient is one."""
    patients = np.unique(patients, return_inverse=True)[1]
    rows = np.zeros((patients.max() + 1, labels.max() + 1))
    np.add.at(rows, (patients, labels), 1)
    rows = rows[:, rows.any(axis=0)]
    holders = np.count_nonzero(rows, axis=0)
    shuffled = rng.permutation(len(rows))
    # Patients with the same rarest class come together, and are dealt out a round at a time.
    rarest = np.where(rows > 0, holders * len(holders) + np.arange(len(holders)), np.inf).min(
        axis=1
    )
    shares = rows / rows.sum(axis=0)
    order = shuffled[np.lexsort((-shares.max(axis=1)[shuffled], rarest[shuffled]))]
    fold_of = np.empty(len(rows), int)
    fold_of[order] = np.arange(len(rows)) % folds
    if len(rows) < len(labels):
        _balance(fold_of, order, shares, rarest, min(folds, len(rows)))
    return fold_of[patients]


def mixed_folds(labels: Array, patients: Array, folds: int, fewest: int) -> int:
    """Fewer `folds` if each patient has one class, so that a fold can hold one patient of each.

    A fold of one class leaves that class rarer in training, where a weak model learns to deny it.
    """
    patients = np.unique(patients, return_inverse=True)[1]
    class_of = np.empty(patients.max() + 1, labels.dtype)
    class_of[patients] = labels
    if (class_of[patients] != labels).any():
        return folds
    return min(folds, max(len(class_of) // len(np.unique(class_of)), fewest))


def _balance(fold_of: Array, order: Array, shares: Array, rarest: Array, folds: int) -> None:
    """Within each round, give a patient to the fold that has least of that patient's classes."""
    load = np.zeros((folds, shares.shape[1]))
    alike = np.zeros(folds)
    for turn, patient in enumerate(order):
        if turn % folds == 0:
            served = np.zeros(folds)
        if turn == 0 or rarest[patient] != rarest[order[turn - 1]]:
            alike[:] = 0
        fold = np.lexsort((load @ shares[patient], alike, served))[0]
        fold_of[patient] = fold
        load[fold] += shares[patient]
        alike[fold] += 1
        served[fold] = 1


def splits_of(fold_of: Array) -> list[Split]:
    """Each fold against the others."""
    held_out = (fold_of == fold for fold in np.unique(fold_of))
    return [Split(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]


def inner_splits(labels: Array, patients: Array, folds: int, rng: Generator) -> list[Split]:
    """Splits for tuning and calibration, less those whose training rows would lack a class."""
    classes, folds = len(np.unique(labels)), mixed_folds(labels, patients, folds, fewest=2)
    splits = splits_of(assign_folds(labels, patients, folds, rng))
    return [split for split in splits if len(np.unique(labels[split.train])) == classes]
