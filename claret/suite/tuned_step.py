"""Preprocessors whose parameters are tuned together with the classifier's."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import attrs

from claret.base.data import Block
from claret.base.preprocessor import LearningPreprocessor, Preprocessor, Transform
from claret.errors import InputError

MOST_VARIANTS = 200
Chain = tuple[Preprocessor, ...]


@attrs.frozen
class TunedStep(LearningPreprocessor):
    """A step with values to try. Like a step that learns, it runs anew for each training set."""

    step: Any
    grid: Any
    """Pairs of a parameter's name and its values."""

    def fit(self, training: Block) -> Transform:
        raise InputError(f"{self.step.registered_name()} has a grid, so only a suite can fit it")


def tuned(step: Preprocessor, grid: Mapping[str, Sequence[Any]] | None = None) -> Preprocessor:
    """A step to be tuned with the classifier after it.

    Args:
        step: The preprocessor. Parameters that declare a grid are tuned unless they were set.
        grid: Values to try by parameter, in place of the declared ones.

    Returns:
        The step with its grid, or the step itself if nothing is to be tuned.
    """
    declared = step.parameters()
    values = {
        name: found.grid
        for name, found in declared.items()
        if found.grid and name not in step.given
    }
    for name, wished in (grid or {}).items():
        if not len(wished):
            raise InputError(f"the grid of {name} is empty")
        values[name] = tuple(getattr(step.replace(**{name: value}), name) for value in wished)
    return TunedStep(step, tuple(values.items())) if values else step


def variants(chain: Chain) -> list[tuple[dict[str, Any], Chain]]:
    """Each choice of the steps' values, named as ``select.keep``, with the chain that it gives."""
    options, names = [], []
    for step in map(tuned, chain):
        if not isinstance(step, TunedStep):
            options.append([(dict[str, Any](), step)])
            continue
        names.append(name := step.step.registered_name())
        name += f"-{names.count(name)}" if names.count(name) > 1 else ""
        grid = dict(step.grid)
        choices = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
        options.append(
            [
                ({f"{name}.{key}": each[key] for key in each}, step.step.replace(**each))
                for each in choices
            ]
        )
    if math.prod(map(len, options)) > MOST_VARIANTS:
        raise InputError(f"the steps' grids are limited to {MOST_VARIANTS} combinations")
    return [
        (
            {key: value for named, _ in choice for key, value in named.items()},
            tuple(s for _, s in choice),
        )
        for choice in product(*options)
    ]


def plain_step(step: Preprocessor) -> Preprocessor:
    """The step without its grid."""
    return step.step if isinstance(step, TunedStep) else step
