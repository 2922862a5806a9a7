"""Error rates, coverage and power of the default statistics, in percent, design by design.

``python -m tests.benchmarks.bench_statistics_accuracy [--studies N] [--keep DIR] [DESIGN]...``
With ``--keep``, each study's predictions stay in DIR: a run resumes there, and a change to the
statistics is judged without fitting again. Empty DIR after a change to the fitting.
"""

import argparse
import gc
import pickle
from pathlib import Path

import pandas as pd
import statsmodels.stats.multitest  # noqa: F401

import claret
from claret.runtime import generator
from tests.benchmarks.simulated_studies import Design, draw, judge

DESIGNS = {
    "6-voxel-labels": Design(6, 20, by_voxel=True),
    "12-uneven": Design(12, 6, uneven=True),
    "24-uneven-rare-voxels": Design(24, 10, uneven=True, by_voxel=True, prevalence=0.2),
    "40-even": Design(40, 4),
    "100-rare-class": Design(100, prevalence=0.12),
    "64-at-4-sites": Design(64, sites=4),
    "48-uneven-at-6-sites": Design(48, 4, uneven=True, sites=6),
    "24-uneven-test-24": Design(24, 6, uneven=True, test_patients=24),
    "20-uneven-voxels-test-12": Design(20, 10, uneven=True, by_voxel=True, test_patients=12),
    "60-test-40": Design(60, prevalence=0.35, test_patients=40),
}
FOR_FITTING_CONSTANTS = {
    "fit-8": Design(8, 12, by_voxel=True, uneven=True),
    "fit-16": Design(16, 3),
    "fit-70": Design(70, 2, prevalence=0.2),
    "fit-rare": Design(80, prevalence=0.1),
    "fit-sites": Design(60, 2, sites=5),
    "fit-test": Design(30, 4, uneven=True, test_patients=16),
}


def one_study(name, number, keep):
    design = (DESIGNS | FOR_FITTING_CONSTANTS)[name]
    file = keep and keep / f"{name}-{number}.pickle"
    with claret.using(seed=number):
        if file and file.exists():
            return judge(design, *pickle.loads(file.read_bytes()))
        study = draw(design, generator(name))
        if file:
            keep.mkdir(parents=True, exist_ok=True)
            file.with_suffix(".partial").write_bytes(pickle.dumps(study))
            file.with_suffix(".partial").replace(file)
        return judge(design, *study)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    gc.freeze()  # statsmodels collects all garbage in each adjustment, thousands of times here
    for name in given.designs:
        studies = [one_study(name, number, given.keep) for number in range(given.studies)]
        shares = 100 * pd.DataFrame(studies, dtype=float).mean()
        print(f"{name}: " + ", ".join(f"{k} {v:.1f}" for k, v in shares.items()), flush=True)
