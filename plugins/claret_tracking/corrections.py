"""Links that a user has pinned or forbidden."""

import attrs
import numpy as np
from numpy.typing import ArrayLike

from claret import Array, InputError
from claret_tracking.lineage import Detections
from claret_tracking.solvers.belief_propagation import Events

_PINNED_ODDS, _LEAST_PINNED, _MOST = 1e9, 1e-4, 1e30
"""A pinned link's weight is raised to the second, multiplied by the first, and kept in float32."""


def _links(pairs: ArrayLike) -> Array:
    return np.unique(np.asarray(pairs, int).reshape(-1, 2), axis=0)


@attrs.frozen(eq=False)
class Corrections:
    """Each is (n, 2): the row of a parent and that of its child.

    Attributes:
        pinned: Links that the lineage must have. The parent -1 means that the child has none.
        forbidden: Links that it must not have.
    """

    pinned: Array = attrs.field(default=(), converter=_links)
    forbidden: Array = attrs.field(default=(), converter=_links)

    def pin(self, parent: int, child: int) -> "Corrections":
        """With one more pinned link, which replaces whatever was said against it."""
        return Corrections(
            [*self.pinned[self.pinned[:, 1] != child].tolist(), [parent, child]],
            self.forbidden[(self.forbidden != [parent, child]).any(axis=1)],
        )

    def forbid(self, parent: int, child: int) -> "Corrections":
        """With one more forbidden link, which is no longer pinned."""
        pinned = self.pinned[(self.pinned != [parent, child]).any(axis=1)]
        return Corrections(pinned, [*self.forbidden.tolist(), [parent, child]])

    def check(self, detections: Detections, most_children: int, ids: Array | None = None) -> None:
        """Refuse what no lineage can satisfy. Messages name the cells by `ids`, or else by row."""
        every = np.concatenate([self.pinned, self.forbidden])
        if (every >= len(detections)).any() or (every < [-1, 0]).any():
            raise InputError(f"a correction names no row of the {len(detections):,} detections")
        parents, children = self.pinned.T
        linked = every[every[:, 0] >= 0]
        crowded = np.bincount(parents[parents >= 0]) > most_children
        faults = {
            "has a parent that is not in an earlier frame": linked[
                np.diff(detections.t[linked]).ravel() <= 0, 1
            ],
            "is pinned to two parents": np.flatnonzero(np.bincount(children) > 1),
            f"is pinned to more than {most_children} of its children": np.flatnonzero(crowded),
            "has a link that is both pinned and forbidden": children[
                _among(parents, children, self.forbidden)
            ],
        }
        for cause, rows in faults.items():
            if len(rows):
                raise InputError(f"the cell {rows[0] if ids is None else ids[rows[0]]} {cause}")

    def within(self, rows: Array) -> "Corrections":
        """Those among some rows, numbered by their place there."""
        place = {row: n for n, row in enumerate(rows.tolist())} | {-1: -1} if self else {}
        return Corrections(
            *(
                [(place[a], place[b]) for a, b in each.tolist() if a in place and b in place]
                for each in (self.pinned, self.forbidden)
            )
        )

    def __bool__(self) -> bool:
        return bool(len(self.pinned) or len(self.forbidden))

    def reweighted(self, events: Events) -> Events:
        """The events with the pinned links among them, and all but certain."""
        if not self:
            return events
        links = self.pinned[self.pinned[:, 0] >= 0]
        offered = _among(events.source, events.target, links)
        new = links[
            ~_among(
                links[:, 0],
                links[:, 1],
                np.column_stack([events.source[offered], events.target[offered]]),
            )
        ]
        at = np.searchsorted(events.source, new[:, 0])
        source, target = (
            np.insert(events.source, at, new[:, 0]),
            np.insert(events.target, at, new[:, 1]),
        )
        pairs = (events.pairs + np.searchsorted(at, events.pairs, "right")).astype(np.int32)
        pinned = _among(source, target, links)
        barred = _among(source, target, self.forbidden) | np.isin(target, self.pinned[:, 1])
        factor = np.select([pinned, barred], [_PINNED_ODDS, 1 / _MOST], 1)
        move = np.maximum(np.insert(events.move, at, 0), _LEAST_PINNED * pinned) * factor
        division = events.division * factor[pairs].prod(axis=1)
        move, division = (
            each.clip(1 / _MOST, _MOST).astype(np.float32) for each in (move, division)
        )
        return Events(source, target, move, pairs, division)

    def enforced(self, parent: Array, confidence: Array) -> tuple[Array, Array]:
        """Parents and confidences that obey, whatever the solver made of the weights."""
        parent, confidence = parent.copy(), confidence.copy()
        broken = self.forbidden[parent[self.forbidden[:, 1]] == self.forbidden[:, 0], 1]
        parent[broken], confidence[broken] = -1, 0
        confidence = np.minimum(confidence, np.nextafter(1, 0)) if len(self.pinned) else confidence
        parent[self.pinned[:, 1]], confidence[self.pinned[:, 1]] = self.pinned[:, 0], 1
        return parent, confidence


def _among(source: Array, target: Array, links: Array) -> Array:
    """Whether each link from `source` to `target` is one of the (n, 2) `links`."""
    return np.isin(source.astype(np.int64) * 2**32 + target, links.astype(np.int64) @ [2**32, 1])
