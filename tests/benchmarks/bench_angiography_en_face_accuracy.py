"""The en face default on maculas of an independent simulator, and as capillaries are lost."""

import numpy as np

from claret.imaging import dice
from claret.io import open_image
from claret_angiography import analyze_en_face, named_threshold, simulate_macula
from claret_angiography.en_face.zones import find_avascular_zone
from tests.benchmarks.harness import real_data

rows = []
for path in sorted(real_data().glob("angiography/simulated_retina/*_vessels.png")):
    image = open_image(str(path).replace("_vessels", "")).values.astype(float)
    found, truth = analyze_en_face(image), open_image(path).values > 0
    zone, vessels = find_avascular_zone(truth * 1.0, truth, (1, 1)), found.measures.vessels
    ours = found.avascular_zone.area if found.avascular_zone else np.nan
    local = dice(named_threshold(image, "local-mean"), truth)
    rows.append([dice(vessels, truth), vessels.mean() / truth.mean(), ours / zone.area, local])
for name, part in (("Used for the constants", rows[:6]), ("Held out", rows[6:])):
    print(f"{name}: Dice, density and avascular zone over the truth's, Dice of local-mean")
    for figure in (np.mean, np.min, np.max):
        print(f"  {figure.__name__}: {figure(part, axis=0).round(3)}")
for dropout in (0, 0.25, 0.5, 0.75, 1):
    image, truth = simulate_macula(7, dropout=dropout)
    found = analyze_en_face(image).measures.area_density
    print(f"Dropout {dropout:.0%}: density {found:.3f}, truth {truth.mean():.3f}")
