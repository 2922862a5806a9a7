"""Both methods on 256 × 256 × 10, beside the paper's method in scipy.ndimage."""

import numpy as np

import claret_thermometry as thermo
from claret_thermometry.detection.paper import normalized_scores
from tests.benchmarks.harness import one_thread, show_ratio
from tests.claret_thermometry.reference import ndimage_scores, whole

scene, method = thermo.simulate_scene(77), thermo.PaperMethod()
rise = np.ascontiguousarray(scene.series.frames(0) - scene.series.frames(0)[0])
quarter = method.template(scene.series.times_s, scene.heating, thermo.TISSUES["brain"], (1, 1))
ours = one_thread(lambda: method.mask(normalized_scores(rise, quarter)), 20)
peer = one_thread(lambda: method.mask(ndimage_scores(rise, whole(quarter))), 5)
show_ratio("paper", ours, peer, "scipy.ndimage")
print(
    f"default: {1000 * one_thread(lambda: thermo.analyze(scene.series, scene.heating), 20):.1f} ms"
)
