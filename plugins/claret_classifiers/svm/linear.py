"""The linear support vector machine, with LIBSVM's objective and a solver of its own."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from claret import Array, Samples, logarithmic, parameter
from claret_classifiers.linear import LinearClassifier, principal_axes, signs
from claret_classifiers.svm.hinge import minimize_hinge


@attrs.frozen
class LinearSvm(LinearClassifier):
    """Hinge loss on standardized features; more than two classes go one against all."""

    tuning_tolerance = 0.02
    costly_grid = True

    C: float = parameter(1.0, "Slack penalty", grid=logarithmic(1e-4, 100), above=0)

    def grid(self, rows: int, channels: int) -> Mapping[str, Sequence[Any]]:
        return {"C": logarithmic(1e-4, 10) if channels > 100 else logarithmic(1e-3, 100)}

    def solve(self, scaled: Samples, candidates: Sequence[Self]) -> list[tuple[Array, Array]]:
        features = scaled.features
        # The weights lie in the span of the rows, which is the smaller space for a wide table.
        axes = principal_axes(features)[1] if features.shape[1] > len(features) else None
        reduced = features if axes is None else features @ axes
        penalties = sorted({candidate.C for candidate in candidates})
        paths = [_path(reduced, side, scaled.weights, penalties) for side in signs(scaled).T]
        solutions = (np.column_stack([path[each.C] for path in paths]) for each in candidates)
        return [(v[:-1] if axes is None else axes @ v[:-1], v[-1]) for v in solutions]


def _path(
    features: Array, side: Array, weights: Array, penalties: Sequence[float]
) -> dict[float, Array]:
    """The solution for each C, in rising order, each starting from the one before."""
    signed = np.empty((len(features), features.shape[1] + 1))
    signed[:, :-1], signed[:, -1] = features, 1
    signed *= side[:, None]
    solution, multipliers = np.zeros(signed.shape[1]), np.zeros(len(signed))
    path: dict[float, Array] = {}
    previous = 0.0
    for penalty in penalties:
        at_bound = multipliers >= previous * weights
        if at_bound.any():  # otherwise the classes are separated, and C no longer matters
            multipliers *= penalty / (previous or penalty)
            minimize_hinge(signed, penalty * weights, solution, multipliers)
            previous = penalty
        path[penalty] = solution.copy()
    return path
