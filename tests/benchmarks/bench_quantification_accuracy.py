"""All methods by SNR on simulated grids, beside the oracle. It prints the manual's tables."""

import numpy as np

from claret_quantification import METHODS, fit_peaks, simulate_grid

SNRS, SEEDS = (2, 3, 5, 10, 20), range(100, 104)


def cell(grids, method):
    """The share of good fits, the RMS error over the oracle's, and the intervals' coverage."""
    fits = [fit_peaks(grid.scan, method=method) for grid in grids]
    truth = np.array([grid.amplitudes for grid in grids])
    errors = np.array([fit.amplitudes[..., :3] for fit in fits]) - truth
    oracle = np.sqrt(np.mean((np.array([g.oracle for g in grids]) - truth) ** 2, axis=(1, 2, 3, 4)))
    errors_in_oracles = errors / oracle[:, None, None, None, None]
    sds = np.array([np.stack([fit.sd(name) for name in fit.names[:3]], -1) for fit in fits])
    good = (np.abs(errors_in_oracles) < 4).all(axis=-1).mean()
    ratio, covered = np.sqrt(np.mean(errors_in_oracles**2)), np.mean(np.abs(errors) < 1.96 * sds)
    return f"{good:.0%}, {ratio:.2f}, {covered:.0%}"


if __name__ == "__main__":
    for settings in ({}, {"artifacts": False}, {"roughness": 1}):
        print(f"\n{settings}\n| Method | " + " | ".join(f"SNR {snr}" for snr in SNRS) + " |")
        print("|---" * (len(SNRS) + 1) + "|")
        grids = [[simulate_grid(snr=snr, seed=seed, **settings) for seed in SEEDS] for snr in SNRS]
        for method in ("pooled", "graph-cut", "ggmrf") if "roughness" in settings else METHODS:
            cells = " | ".join(cell(each, method) for each in grids)
            print(f"| `{method}` | {cells} |", flush=True)
