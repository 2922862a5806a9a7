"""Masks and length fractions against the truth of simulations.

Dice, sensitivity and specificity are over all pixels of frames that are three or more positions
from a labeled frame.
"""

import attrs
import numpy as np

from claret_angiography import Masker, Optics, Scene, Volume, clean, measure, train
from claret_angiography.masking.labels import Agreement

SCANNERS = {
    "usual": Optics(),
    "coarse speckle": Optics(speckle=(1.3, 1.3), radii=(3, 9), scale=3000),
    "fine and dim": Optics(speckle=(0.4, 0.4), radii=(1.5, 4), snr_db=22, deep_snr_db=9),
    "long tails": Optics(tail=0.55, tail_length=40, blurred_walls=False, scale=0.01),
    "slow, dark blood": Optics(blood_decorrelation=0.55, blood_brightness=0.6, surface=0),
}
LABELED = (6, 18, 30, 42)
SEEDS = (7001, 7002, 7003)


def by_level(masks, truths):
    masks, truths = np.array(masks), np.array(truths)
    unseen = [[n + step for step in (-6, -5, -4, -3, 3, 4, 5)] for n in LABELED]
    counts = [Agreement.of(masks[:, frames], truths[:, frames]) for frames in unseen]
    rates = [each.rates() for each in counts]
    names = "dice", "sensitivity", "specificity"
    return "; ".join(f"{name} " + " ".join(f"{r[name]:.3f}" for r in rates) for name in names)


def masks(name, optics, seeds):
    found, truths = {"no labels": [], "four frames": [], "paper": [], "paper, still": []}, []
    for seed in seeds:
        scene = Scene.random((48, 128, 128), optics, 8, seed)
        repeats, truth = scene.scan(scene.motion("levels"))
        volume, labels = Volume(repeats), {n: truth[n] + 1 for n in LABELED}
        still = attrs.evolve(scene, optics=attrs.evolve(optics, bulk_phase_rad=0))
        still = Volume(still.scan(scene.motion("levels"))[0])
        found["no labels"].append(clean(volume).mask)
        found["four frames"].append(clean(volume, train(volume, labels).masker).mask)
        found["paper"].append(clean(volume, train(volume, labels, method="paper").masker).mask)
        found["paper, still"].append(clean(still, train(still, labels, method="paper").masker).mask)
        truths.append(truth)
    for method, each in found.items():
        print(f"{name}, {method}: {by_level(each, truths)}", flush=True)


def length_fractions(name, optics, seeds):
    changes = []
    for seed in seeds:
        scene = Scene.random((96, 96, 128), optics, 7, seed)
        still, *moving = (
            measure(clean(Volume(scene.scan(motion)[0]), Masker()).vessels()).length_fraction
            for motion in (None, scene.motion("periodic"), scene.motion("irregular"))
        )
        changes += list(np.array(moving) / still - 1)
    print(f"{name}, length fraction with motion:", *(f"{c:+.1%}" for c in changes), flush=True)


def main():
    for name, optics in SCANNERS.items():
        masks(name, optics, SEEDS)
        length_fractions(name, optics, SEEDS)


if __name__ == "__main__":
    main()
