"""What the checks of all kinds share."""

import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import attrs
import numpy as np

from claret.base.component import Component
from claret.io.storage.archive import pack, unpack
from claret.io.storage.state import Unsavable


class ContractError(AssertionError):
    """A component breaks its contract. The message says what to change."""


def require(condition: Any, advice: str) -> None:
    """Fail a check."""
    if not condition:
        raise ContractError(advice)


def same(one: Any, other: Any) -> bool:
    """Whether two values, or all fields of two attrs objects, are identical."""
    if attrs.has(type(one)):
        one, other = attrs.asdict(one), attrs.asdict(other)
    try:
        np.testing.assert_equal(one, other)
    except AssertionError:
        return False
    return True


def require_unchanged(given: Any, use: Callable[[Any], object], method: str) -> None:
    """`use` must leave its argument as it was."""
    before = copy.deepcopy(given)
    use(given)
    require(same(given, before), f"{method} changed its input. Work on a copy")


def require_thread_safe(work: Callable[[int], Any]) -> None:
    """`work` must give the same results side by side as one at a time."""
    alone = [work(number) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(work, [0, 1, 2, 3] * 2))
    require(
        all(map(same, alone * 2, together)),
        "Results change when it runs on several threads. Keep no state outside what it returns",
    )


def reloaded(value: Any) -> Any:
    """A value after saving and loading."""
    try:
        return unpack(pack(value))
    except Unsavable as error:
        raise ContractError(f"It cannot be saved: {error}") from error


def declaration(component: Component) -> None:
    """A frozen attrs class whose grids hold valid values."""
    cls = type(component)
    require("__attrs_attrs__" in vars(cls), f"Decorate {cls.__name__} with @attrs.frozen")
    try:
        component.probe = None  # type: ignore[attr-defined]
    except attrs.exceptions.FrozenInstanceError:
        for name, declared in cls.parameters().items():
            for value in declared.grid:
                component.replace(**{name: value})
    else:
        raise ContractError(f"Decorate {cls.__name__} with @attrs.frozen")
