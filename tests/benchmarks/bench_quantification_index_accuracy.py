"""The choline–NAA index on a real healthy grid, with and without planted lesions."""

import attrs
import numpy as np

from claret_quantification import fit_scan, tumor_index
from tests.benchmarks.harness import real_data
from tests.claret_mrsi.real_grid import RealGrid, with_lesion


def shares(scan, lesion):
    """Of the other tissue and of the lesion, in % above 2. An unjudged lesion voxel is missed."""
    index = tumor_index(fit_scan(scan)).values
    found = (index[lesion] > 2).mean() if lesion.any() else np.nan
    return 100 * (index[~lesion & np.isfinite(index)] > 2).mean(), 100 * found


if __name__ == "__main__":
    grid = RealGrid.read(real_data())
    stated = {"peaks": {}, "basis": {"echo_time_ms": 30, "sequence": "slaser"}}
    for fit, seeds in (("peaks", range(100, 110)), ("basis", range(100, 103))):
        for share in (0, 0.15, 0.4):
            cases = [with_lesion(grid, share, seed) for seed in (seeds if share else [0])]
            rest, lesion = np.transpose(
                [shares(attrs.evolve(s, **stated[fit]), m) for s, m in cases]
            )
            print(
                f"{fit}, lesion of {share:.0%}: other tissue {rest.mean():.1f}% (at most "
                f"{rest.max():.1f}), lesion {lesion.mean():.1f}% (at least {lesion.min():.1f})",
                flush=True,
            )
