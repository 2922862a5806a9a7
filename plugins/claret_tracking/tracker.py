"""The default method: a likelihood model of the whole lineage that learns from its own passes."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from claret import Array, Component, InputError, create, parameter
from claret.runtime import parallel_map, resumed
from claret_tracking.corrections import Corrections
from claret_tracking.costs.contract import Costs, Evidence, LinkingCost, Links
from claret_tracking.costs.flow import first_links, predict_steps
from claret_tracking.costs.rates import Rates
from claret_tracking.lineage import Detections, Lineage
from claret_tracking.movie import Movie
from claret_tracking.solvers.belief_propagation import Events, link_odds
from claret_tracking.solvers.candidates import find_candidates
from claret_tracking.solvers.contacts import settle_contacts
from claret_tracking.solvers.decoding import decide, with_few_children

WINDOW = 300_000
"""About this many detections are solved at once, which bounds the memory."""
_SETTLED = 0.0005
_NEGLIGIBLE = 1e-7


@attrs.frozen(eq=False)
class _Pass:
    movie: Movie
    steps: Array
    costs: Sequence[Costs]
    rates: Rates
    max_gap: int
    divisions: bool


@attrs.frozen
class Tracker(Component):
    """Needs no scales: it estimates them from the detections, in any unit."""

    costs: tuple[str | LinkingCost, ...] = parameter(
        ("motion", "features", "cell-cycle"), "Linking costs, or their names"
    )
    max_gap: int = parameter(2, "Frames in a row that may miss a cell", minimum=0, maximum=10)
    passes: int = parameter(6, "The most rounds of learning and linking", minimum=1, maximum=20)
    divisions: bool = parameter(True, "Whether the objects can divide")

    def track(self, detections: Detections, corrections: Corrections | None = None) -> Lineage:
        """Link the detections.

        Args:
            detections: In any order and unit.
            corrections: Links that the lineage must or must not have.

        Returns:
            The lineage, with each link's confidence.
        """
        corrections, most_children = corrections or Corrections(), 2 if self.divisions else 1
        corrections.check(detections, most_children)
        if detections.positions.shape[1] not in (1, 2, 3):
            raise InputError("Positions must have one, two or three axes")
        costs = [create("linking-cost", c) if isinstance(c, str) else c for c in self.costs]
        parent, sure = np.full(len(detections), -1), np.ones(len(detections))
        windows = list(_windows(detections, self.max_gap))
        for number, (rows, kept) in enumerate(windows, 1):
            stage = f"Linking part {number} of {len(windows)}"
            found, confidence = resumed(
                self._solve, detections.take(rows), corrections.within(rows), costs, stage
            )
            parent[rows[kept]] = np.where(found >= 0, rows[found], -1)[kept]
            sure[rows[kept]] = confidence[kept]
        return with_few_children(
            Lineage(detections, *corrections.enforced(parent, sure)), most_children
        )

    def _solve(
        self, part: Detections, corrections: Corrections, costs: Sequence[LinkingCost], stage: str
    ) -> tuple[Array, Array]:
        """One window's parents and their confidence."""
        movie = Movie.of(attrs.evolve(part, t=part.t / part.interval, interval=1))
        lineage, rates = first_links(movie), Rates()
        for number in range(self.passes):
            earlier = lineage
            events = self._events(movie, earlier, rates, costs, f"{stage}, pass {number + 1}")
            events = corrections.reweighted(events)
            odds = link_odds(events, *rates.ends(movie), rates.spurious)
            lineage = decide(movie, events, odds / (1 + odds))
            rates = Rates.of(movie, lineage)
            if number and np.mean(earlier.parent != lineage.parent) < _SETTLED:
                break
        lineage = settle_contacts(movie, lineage)
        assert lineage.confidence is not None
        return lineage.parent, lineage.confidence

    def _events(
        self, movie: Movie, lineage: Lineage, rates: Rates, costs: Sequence[LinkingCost], stage: str
    ) -> Events:
        steps = predict_steps(movie, lineage)
        evidence = _evidence(movie, lineage, steps)
        model = _Pass(
            movie,
            steps,
            [cost.fit(evidence) for cost in costs],
            rates,
            self.max_gap,
            self.divisions,
        )
        frames = {frame: frame for frame in range(movie.n_frames - 1)}
        return Events.join(list(parallel_map(_weigh, frames, model, stage).values()))


def _windows(detections: Detections, max_gap: int) -> Iterator[tuple[Array, slice]]:
    """Overlapping runs of frames, each with the part of it whose parents it decides.

    Nothing is linked across more than `max_gap` empty frames.
    """
    frames = detections.frames()
    rows = list(frames.values())
    holes = np.flatnonzero(np.rint(np.diff(list(frames)) / detections.interval) > max_gap + 1) + 1
    for run in np.split(np.arange(len(rows)), holes):
        if len(run) < 2:
            continue
        size = sum(len(rows[frame]) for frame in run)
        for core in np.array_split(run, max(1, min(round(size / WINDOW), len(run) // 4))):
            start, stop = max(core[0] - max_gap - 1, run[0]), min(core[-1] + 2, run[-1]) + 1
            ends = np.cumsum([0, *map(len, rows[start:stop])])
            kept = slice(ends[core[0] - start], ends[core[-1] + 1 - start])
            yield np.concatenate(rows[start:stop]), kept


def _evidence(movie: Movie, lineage: Lineage, steps: Array) -> Evidence:
    def links(target: Array) -> Links:
        source = lineage.parent[target]
        residual = movie.positions[target] - movie.positions[source] - steps[source]
        return Links(source, target, np.ones(len(target)), residual)

    direct = movie.frame - movie.frame[lineage.parent] == 1
    lives_on = (lineage.children > 0) | (movie.frame == movie.n_frames - 1)
    first, second = lineage.divisions[(direct & lives_on)[lineage.divisions].all(axis=1)].T
    moves = links(np.flatnonzero(lineage.continues & direct))
    return Evidence(movie, lineage, moves, (links(first), links(second)))


def _weigh(frame: int, model: _Pass, rng: np.random.Generator) -> Events:
    """The weight of each event that starts in one frame: its rate times exp(−cost)."""
    found = find_candidates(model.movie, model.steps, frame, model.max_gap)
    links, pairs, rates = found.links, found.pairs[: None if model.divisions else 0], model.rates
    unseen = (rates.missed ** np.arange(model.max_gap + 1))[
        model.movie.frame[links.target] - frame - 1
    ]
    first, second = links.take(pairs[:, 0]), links.take(pairs[:, 1])
    move = (1 - rates.division) * unseen * _likelihood([c.moves(links) for c in model.costs])
    division = _likelihood([cost.divisions(first, second) for cost in model.costs])
    division *= rates.division * unseen[pairs[:, 0]] * unseen[pairs[:, 1]]
    likely = division > _NEGLIGIBLE
    used = move > _NEGLIGIBLE
    used[pairs[likely]] = True
    return Events(
        links.source[used].astype(np.int32),
        links.target[used].astype(np.int32),
        move[used].astype(np.float32),
        (np.cumsum(used, dtype=np.int32) - 1)[pairs[likely]],
        division[likely].astype(np.float32),
    )


def _likelihood(costs: list[Array]) -> Array:
    return np.asarray(np.exp(-np.maximum(np.sum(costs, axis=0), -50)))
