"""A lineage against the true one (Kaster 2011, section 4.5.2 and table 4.2)."""

import attrs
import numpy as np

from claret import Array, InputError
from claret_tracking.lineage import Detections, Lineage
from claret_tracking.neighbors import nearest
from claret_tracking.solvers.assignment import assign

_CANDIDATES = 8


@attrs.frozen
class Score:
    """Counts of one kind of event. Those with a cell that has no match are not judged."""

    true: int
    true_matched: int
    found: int
    found_matched: int
    correct: int

    @property
    def precision(self) -> float:
        return self.correct / self.found_matched if self.found_matched else np.nan

    @property
    def recall(self) -> float:
        return self.correct / self.true_matched if self.true_matched else np.nan

    @property
    def f1(self) -> float:
        judged = self.true_matched + self.found_matched
        return 2 * self.correct / judged if judged else np.nan

    @property
    def errors(self) -> int:
        """False positives plus false negatives."""
        return self.true_matched + self.found_matched - 2 * self.correct

    def figures(self) -> dict[str, float]:
        """The counts and the rates by name."""
        rates = {"precision": self.precision, "recall": self.recall, "f1": self.f1}
        return attrs.asdict(self) | rates


@attrs.frozen
class Evaluation:
    """`events` are moves, splits, appearances and disappearances, as in the thesis.

    For `links` and `divisions`, a marker's true parent is its nearest ancestor that was detected.

    Attributes:
        markers: How many true cells there are.
        matched: How many of them have a detection.
    """

    markers: int
    matched: int
    events: dict[str, Score]
    links: Score
    divisions: Score


def evaluate(found: Lineage, truth: Lineage, distance: float | None = None) -> Evaluation:
    """Compare the events of two lineages.

    Args:
        found: The result of tracking.
        truth: Markers in the same units, which may cover only some cells.
        distance: How far a marker may lie from its detection; by default as far as the next marker.
    """
    match = match_markers(truth.detections, found.detections, distance)
    if not (match >= 0).any():
        raise InputError("No marker lies near a detection of its frame. Check the units and times")
    own = np.full(len(found.parent), -1)
    own[match[match >= 0]] = match[match >= 0]
    span = truth.detections.t.min(), truth.detections.t.max()
    true, ours = _events(truth, *span), _events(found, *span)
    events = {name: _score(match[true[name]], own[ours[name]]) for name in true}
    seen = truth.bypassing(match < 0)
    return Evaluation(
        len(match),
        int((match >= 0).sum()),
        events,
        _score(match[_links(seen)], own[_links(found)]),
        _score(match[_events(seen, *span)["splits"]], own[ours["splits"]]),
    )


def match_markers(markers: Detections, detections: Detections, distance: float | None) -> Array:
    """Each marker's detection, or -1, by the least sum of squared distances in each frame.

    Markers in 2D are matched to the projection of detections in 3D. The default `distance` is the
    usual one from a marker to the next.
    """
    axes = min(markers.positions.shape[1], detections.positions.shape[1])
    marked, detected = markers.positions[:, -axes:], detections.positions[:, -axes:]
    match, frames = np.full(len(markers), -1), detections.frames()
    for t, rows in markers.frames().items():
        if (others := frames.get(t)) is None:
            continue
        apart, index = nearest(detected[others], marked[rows], _CANDIDATES)
        usual = np.median(nearest(marked[rows], marked[rows], 2)[0][:, -1])
        reach = distance or usual or 2 * apart[:, 0].max() + 1e-9
        marker = np.repeat(np.arange(len(rows)), index.shape[1])
        best = assign(
            marker, index.ravel(), apart.ravel() ** 2 - reach**2, (len(rows), len(others))
        )
        match[rows] = np.where(best >= 0, others[best], -1)
    return match


def _links(lineage: Lineage) -> Array:
    child = np.flatnonzero(lineage.parent >= 0)
    return np.column_stack([lineage.parent[child], child])


def _events(lineage: Lineage, start: float, end: float) -> dict[str, Array]:
    """The rows that take part in each event, the parent first."""
    t, links, sisters = lineage.detections.t, _links(lineage), lineage.divisions
    return {
        "moves": links[lineage.continues[links[:, 1]]],
        "splits": np.column_stack([lineage.parent[sisters[:, 0]], sisters]),
        "appearances": np.flatnonzero((lineage.parent < 0) & (t > start))[:, None],
        "disappearances": np.flatnonzero((lineage.children == 0) & (t < end))[:, None],
    }


def _score(true: Array, found: Array) -> Score:
    a, b = (np.sort(each[(each >= 0).all(axis=1)], axis=1) for each in (true, found))
    distinct = len(np.unique(np.vstack([a, b]), axis=0))
    return Score(len(true), len(a), len(found), len(b), len(a) + len(b) - distinct)
