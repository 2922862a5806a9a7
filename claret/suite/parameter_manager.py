"""The parameter combinations that a classifier is tried with."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import attrs
import numpy as np

from claret.base.classifier import Classifier
from claret.base.data import Array
from claret.errors import InputError

MOST_CANDIDATES = 2000


def plain(value: Any) -> Any:
    """A parameter's value in a form that JSON takes and that needs no plugin."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if isinstance(value, bool | int | float | str | None) else str(value)


@attrs.frozen(eq=False)
class Tuning:
    """Each candidate's tuned parameters and its merit, NaN where that was not measured."""

    candidates: tuple[Mapping[str, Any], ...]
    values: Array
    measure: str
    chosen: int
    failures: Mapping[str, str] = attrs.field(factory=dict)
    """The candidates that failed and were dropped, in words, each with the cause."""


@attrs.frozen
class ClassifierParameterManager:
    """The user's `grid` comes first, then values that the user set, then the classifier's grid."""

    classifier: Classifier
    grid: Mapping[str, Sequence[Any]] = attrs.field(factory=dict)
    fixed: frozenset[str] = attrs.field(
        default=attrs.Factory(lambda self: self.classifier.given, takes_self=True)
    )
    """The names of the parameters that the user set."""
    step_values: Mapping[str, Any] = attrs.field(factory=dict)
    """Values of the preprocessors' parameters that are settled, named as ``select.keep``."""

    def __attrs_post_init__(self) -> None:
        if math.prod(map(len, self.grid.values())) > MOST_CANDIDATES:
            raise InputError(f"a grid is limited to {MOST_CANDIDATES:,} combinations")
        for name, values in self.grid.items():
            if not len(values):
                raise InputError(f"the grid of {name} is empty")
            for value in values:
                self.classifier.replace(**{name: value})

    def combinations(self, rows: int, channels: int) -> list[dict[str, Any]]:
        """The values of the tuned parameters, for data of this size."""
        default = self.classifier.grid(rows, channels)
        grid = {name: default[name] for name in default if name not in self.fixed} | {**self.grid}
        for name, declared in self.classifier.parameters().items():
            if name in grid:
                grid[name] = [declared.check(value) for value in grid[name]]
        return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]

    def settled(self, values: Mapping[str, Any]) -> "ClassifierParameterManager":
        """With nothing left to tune."""
        own = {name: [value] for name, value in values.items() if "." not in name}
        return attrs.evolve(
            self, grid=own, step_values={n: values[n] for n in values if n not in own}
        )
