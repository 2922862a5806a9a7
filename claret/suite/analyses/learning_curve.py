"""The learning curve: the winner, tuned and fitted on fewer patients and tested on the same."""

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.predictions import Predictions
from claret.errors import InputError
from claret.runtime import generator, parallel_map
from claret.stats.manager import estimate
from claret.stats.results import Estimate
from claret.suite.analyses.rerun import Rerun
from claret.suite.data.folds import assign_folds
from claret.suite.results.analyses import LearningPoint

_PARTS = 8
_SIZES = (1, 2, 4, 6)
"""In eighths of the patients."""
_DRAWS = 4


def learning_curve(rerun: Rerun, winner: str, on_all: Estimate) -> tuple[LearningPoint, ...]:
    """A point for each size at which all draws can be trained, and last the study's `on_all`."""
    draws = {(rerun.task, size, draw): size for size in _SIZES for draw in range(_DRAWS)}
    found = parallel_map(_on_fewer, draws, (rerun, winner), "Drawing the learning curve")
    manager, points = rerun.manager, []
    for size in _SIZES:
        runs = [run for key, run in found.items() if run and draws[key] == size]
        if len(runs) == _DRAWS:
            patients, held_out = zip(*runs, strict=True)
            merit = estimate(manager.recipe.metric, held_out, generator("learning curve"))
            points.append(LearningPoint(float(np.mean(patients)), merit))
    return (
        *points,
        LearningPoint(manager.design.training_patients(manager.selection.used), on_all),
    )


def _on_fewer(
    size: int, context: tuple[Rerun, str], rng: Generator
) -> tuple[float, Predictions] | None:
    rerun, winner = context
    whole, design = rerun.manager.selection, rerun.manager.design
    design = attrs.evolve(design, fold_of=design.fold_of[:1])
    rows = np.flatnonzero(whole.used & ~rerun.manager.rows.in_test_set)
    part_of = assign_folds(whole.labels[rows], design.patients[rows], _PARTS, rng)
    used = whole.used.copy()
    used[rows] = rng.permutation(_PARTS)[part_of] < size
    selection = attrs.evolve(whole, used=used, set_aside=whole.used & ~used)
    try:
        design.check(selection, whole.used)
    except InputError:
        return None
    held_out = rerun.predictions([winner], selection, design)
    return (design.training_patients(used), held_out[winner]) if held_out else None
