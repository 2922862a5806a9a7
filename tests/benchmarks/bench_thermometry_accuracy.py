"""Both methods on simulated scenes."""

import attrs
import numpy as np

import claret_thermometry as thermo
from tests.claret_thermometry.reference import judge


def show(name, found):
    spots, false, undecided = zip(*found, strict=True)
    counts = np.bincount(np.ravel(spots).astype(int), minlength=4)
    print(
        f"{name}: {len(found)} scenes; spots not heat, heat, doubtful, too noisy: {counts}; "
        f"false pixels a scene {np.mean(false):.1f}; "
        f"scenes with any {np.mean(np.greater(false, 0)):.0%}; "
        f"undecided tissue {np.mean(undecided):.1%}",
        flush=True,
    )


def uncooled(series):
    return attrs.evolve(series, celsius=series.celsius[..., :7], times_s=series.times_s[:7])


scenes = [thermo.simulate_scene(seed) for seed in range(30_000, 30_300)]
show("default", [judge(scene) for scene in scenes])
show("paper", [judge(scene, paper=thermo.PaperMethod()) for scene in scenes])
show("no cooling frames yet", [judge(scene, uncooled(scene.series)) for scene in scenes])
show("6 s late", [judge(thermo.simulate_scene(seed, delay_s=6)) for seed in range(31_000, 31_050)])
show("unheated", [judge(thermo.simulate_scene(seed, spots=0)) for seed in range(32_000, 32_200)])
