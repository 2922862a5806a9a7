"""What goes into tracking and what comes out."""

import functools
from collections.abc import Mapping

import attrs
import numpy as np
from numpy.typing import ArrayLike

from claret import Array, InputError
from claret.runtime import parallel_each

DOUBTFUL = 0.9
"""A link with a lower confidence is worth a look."""


def _floats(values: ArrayLike) -> Array:
    return np.asarray(values, float)


def _named_floats(columns: Mapping[str, ArrayLike]) -> dict[str, Array]:
    return {name: _floats(values) for name, values in columns.items()}


@attrs.frozen(eq=False, slots=False)
class Detections:
    """Cells in any order: times `t` (n,), `positions` (n, axes), and `features` by name, each (n,).

    A feature, such as a size, that is not a positive number counts as unknown.
    """

    t: Array = attrs.field(converter=_floats)
    positions: Array = attrs.field(converter=_floats)
    features: dict[str, Array] = attrs.field(factory=dict, converter=_named_floats)
    interval: float = attrs.field(kw_only=True)
    """The time from one frame to the next; by default the usual one in `t`."""

    @interval.default
    def _usual_interval(self) -> float:
        steps = np.diff(np.unique(self.t))
        return float(np.quantile(steps, 0.25, method="lower")) if len(steps) else 1.0

    def __attrs_post_init__(self) -> None:
        shapes = {self.positions.shape[:-1], *(each.shape for each in self.features.values())}
        if self.t.ndim != 1 or shapes != {self.t.shape}:
            raise InputError("Each detection needs one time, one row of positions and each feature")
        if not (np.isfinite(self.t).all() and np.isfinite(self.positions).all()):
            raise InputError("Times and positions must be finite numbers")

    def __len__(self) -> int:
        return len(self.t)

    def take(self, rows: Array) -> "Detections":
        """Some of the detections."""
        features = {name: values[rows] for name, values in self.features.items()}
        return Detections(self.t[rows], self.positions[rows], features, interval=self.interval)

    def frame_numbers(self) -> Array:
        """Each detection's frame: its time if that counts frames, else counted from the first."""
        counted = self.interval == 1 and (self.t % 1 == 0).all() and self.t.min() >= 0
        return np.rint(self.t if counted else (self.t - self.t.min()) / self.interval).astype(int)

    def frames(self) -> dict[float, Array]:
        """The rows of each time that has any, in an order that does not depend on the input's."""
        order, keys = (
            np.argsort(self.t, kind="stable"),
            [*self.features.values(), *self.positions.T],
        )
        times, starts = np.unique(self.t[order], return_index=True)
        frames = parallel_each(
            lambda rows: rows[np.lexsort([key[rows] for key in keys])], np.split(order, starts)[1:]
        )
        return dict(zip(times.tolist(), frames, strict=True))


@attrs.frozen(eq=False, slots=False)
class Lineage:
    """For each of the `detections`, the row of its `parent` in an earlier frame, or -1."""

    detections: Detections
    parent: Array = attrs.field(converter=np.asarray)
    confidence: Array | None = None
    """The probability that `parent` is right, where the method gives one."""

    @functools.cached_property
    def children(self) -> Array:
        """How many children each detection has."""
        return np.bincount(self.parent[self.parent >= 0], minlength=len(self.parent))

    @property
    def continues(self) -> Array:
        """Whether each detection is its parent's only child."""
        return np.asarray((self.parent >= 0) & (self.children[self.parent] == 1))

    @property
    def isolated(self) -> Array:
        """Whether each detection is linked to nothing."""
        return np.asarray((self.parent < 0) & (self.children == 0))

    @property
    def spurious(self) -> Array:
        """The isolated detections, unless there is no other frame to be linked to."""
        return np.asarray(self.isolated & (self.detections.t != self.detections.t[:1]).any())

    @property
    def divisions(self) -> Array:
        """The rows of the two daughters of each division, (divisions, 2)."""
        rows = np.flatnonzero((self.parent >= 0) & (self.children[self.parent] == 2))
        return rows[np.argsort(self.parent[rows], kind="stable")].reshape(-1, 2)

    @functools.cached_property
    def track(self) -> Array:
        """Each detection's track, from 1 in order of birth. A division ends one and starts two."""
        return self.chains(self.continues)

    @property
    def tree(self) -> Array:
        """Each detection's family, from 1: all that descend from one founder."""
        return self.chains(self.parent >= 0)

    def counts(self) -> dict[str, int]:
        """The headline figures by name."""
        counts = {
            "detections": len(self.parent),
            "frames": len(np.unique(self.detections.t)),
            "links": int(self.children.sum()),
            "tracks": int(self.track.max(initial=0)),
            "divisions": len(self.divisions),
        }
        if self.confidence is not None:
            counts["spurious"] = int(self.spurious.sum())
            counts["doubtful"] = int((self.confidence < DOUBTFUL).sum())
        return counts

    def bypassing(self, lost: Array) -> "Lineage":
        """With the `lost` detections isolated, and their children given to the ancestors."""
        parent = self.parent.copy()
        while (orphans := (parent >= 0) & lost[parent]).any():
            parent[orphans] = parent[parent[orphans]]
        return Lineage(self.detections, np.where(lost, -1, parent))

    def chains(self, joined: Array) -> Array:
        """Number the groups that form when the `joined` detections are tied to their parents."""
        first = np.where(joined, self.parent, np.arange(len(joined)))
        for _ in range(len(joined).bit_length()):
            first = first[first]
        heads = np.flatnonzero(~joined)
        number = np.zeros(len(joined), np.int64)
        number[heads[np.argsort(self.detections.t[heads], kind="stable")]] = range(len(heads))
        return np.asarray(number[first] + 1)

    def mothers(self, chains: Array) -> Array:
        """For chain 1, 2, …, the number of the chain that it descends from, or 0."""
        starts = (self.parent >= 0) & (chains[self.parent] != chains)
        mothers = np.zeros(chains.max(initial=0), np.int64)
        mothers[chains[starts] - 1] = chains[self.parent[starts]]
        return mothers

    def spans(self, chains: Array) -> tuple[Array, Array]:
        """For chain 1, 2, …, the rows of its first and its last detection."""
        order = np.lexsort([self.detections.t, chains])
        sizes = np.bincount(chains)[1:]
        return order[np.cumsum(sizes) - sizes], order[np.cumsum(sizes) - 1]
