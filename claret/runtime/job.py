"""What all items of one parallel map have in common."""

from collections.abc import Callable
from typing import Any

import attrs

from claret.runtime.settings import check_abort, generator, using

Run = Callable[[Any, Any], Any]
"""From an item's key and the item to its result."""


@attrs.frozen(eq=False)
class Job:
    """`outer` holds the keys of the items that the map runs inside of."""

    function: Callable[..., Any]
    shared: Any
    seed: int
    outer: tuple[Any, ...] = ()

    def __call__(self, key: Any, item: Any) -> Any:
        with using(seed=self.seed, task=(*self.outer, key)):
            check_abort()
            return self.function(item, self.shared, generator())
