"""The rise and the dose against a numerical solver, for sources of every width and duration."""

import itertools

import numpy as np

import claret_thermometry as thermo
from tests.claret_thermometry.solver import errors, heated_slice

rng = np.random.default_rng(50_000)
for shape in ("gaussian", "flat", "cusp"):
    found = []
    for width, seconds, rise in itertools.product(
        (1, 2, 5, 12, 25), (10, 60, 300, 1800), (6, 15, 40)
    ):
        scene = heated_slice(
            width, seconds, rise, rng.uniform(0, 0.015), shape, rng.integers(2**32)
        )
        found.append(errors(*scene, tissue=thermo.TISSUES[rng.choice(list(thermo.TISSUES))]))
    rises, doses, _ = np.transpose(found)
    print(
        f"{shape}, {len(found)} series: rise {rises.min():+.0%} to {rises.max():+.0%}, "
        f"within 10% in {np.mean(np.abs(rises) <= 0.1):.0%}; dose {doses.min():+.0%} to "
        f"{doses.max():+.0%}, within 25% in {np.mean(np.abs(doses) <= 0.25):.0%}"
    )
