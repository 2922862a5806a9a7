"""Link errors beside laptrack, which gets the best of several settings for each input."""

import itertools

import numpy as np
from laptrack import LapTrack

from claret_tracking import Detections, Lineage, Tracker, degrade, evaluate, simulate
from tests.benchmarks.harness import real_data
from tests.claret_tracking.references import EMBRYOS, crawling_errors, embryo, link_errors

FAULTS = {"all": {}, "5% dropped": {"missed": 0.05}, "3% spurious": {"spurious": 0.03}}
TUNED = {"celegans": [(4, 6, 0), (3, 6, 3)], "phallusia": [(60, 60, 0), (40, 60, 40)]}
TUNED_FOR_SPURIOUS = {"celegans": [(4, 6, 0), (4, 4, 0)], "phallusia": [(60, 60, 0), (40, 50, 0)]}


def laptrack(cells, link, split, gap):
    frames = list(cells.frames().values())
    peer = LapTrack(
        cutoff=link**2,
        splitting_cutoff=split**2 or False,
        gap_closing_cutoff=gap**2 or False,
        gap_closing_max_frame_count=3,
    )
    parent = np.full(len(cells), -1)
    for edge in peer.predict([cells.positions[rows] for rows in frames]).edges:
        source, target = (frames[frame][index] for frame, index in sorted(edge))
        parent[target] = source
    return Lineage(cells, parent)


def errors(truth, settings):
    """Ours, ours from positions alone, and laptrack's fewest; then our division F1."""
    cells = truth.detections
    ours, bare = Tracker().track(cells), Tracker().track(Detections(cells.t, cells.positions))
    peer = min(link_errors(laptrack(cells, *each), truth) for each in settings)
    return (
        link_errors(ours, truth),
        link_errors(bare, truth),
        peer,
        evaluate(ours, truth).divisions.f1,
    )


if __name__ == "__main__":
    print("Link errors: default, positions alone, laptrack; division F1")
    for name, (fault, shares) in itertools.product(EMBRYOS, FAULTS.items()):
        species = name.partition("_")[0]
        tuned = [TUNED[species]["missed" in shares]]
        settings = TUNED_FOR_SPURIOUS[species] if "spurious" in shares else tuned
        figures = errors(degrade(embryo(real_data(), name), **shares), settings)
        print("{}, {}: {} {} {} {:.3f}".format(name, fault, *figures), flush=True)
    for name in ("c2c12_sparse5", "migration_sparse5"):
        methods = Tracker().track, lambda cells: laptrack(cells, 40, 30, 0)
        print(
            f"{name}:", *(crawling_errors(real_data(), name, each) for each in methods), flush=True
        )
    for step in (2, 4, 8):
        settings = list(itertools.product([4 * step, 7 * step], [0, 12 + 3 * step, 22 + step], [0]))
        movies = (
            simulate(40, 30, 2, spacing=70, step=step, flow=0, division=0.003, seed=seed)
            for seed in range(5)
        )
        totals = np.sum([errors(truth, settings)[:3] for truth in movies], axis=0)
        print(f"Five sparse 2D movies, step {step}:", *totals, flush=True)
