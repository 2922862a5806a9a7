"""A seeded search for raters on whom the default does worse than the vote."""

import sys

import numpy as np

from claret.imaging import dice
from claret_fusion import SCENARIOS, fuse, simulate
from claret_fusion.simulation import HARD_SCENARIOS


def gains(scenario, seeds):
    """The default's Dice less the vote's, for 3 to 9 raters and radii from 8 to 34."""
    for seed in seeds:
        rng = np.random.default_rng(seed)
        raters, radius = rng.integers(3, 10), rng.uniform(8, 34)
        case = simulate(scenario, (112, 112), raters, radius, seed, modalities=0)
        yield np.subtract(*(dice(fuse(case.masks, m).labels, case.truth) for m in ("auto", "vote")))


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:] or (90_000, 300))
    for scenario in (*SCENARIOS, *HARD_SCENARIOS):
        found = np.array(list(gains(scenario, range(first, first + count))))
        print(f"{scenario}: mean {found.mean():+.4f}, worst {found.min():+.3f}")
