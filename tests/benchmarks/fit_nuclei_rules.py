"""Fits the logistic weights of `splitting` and `filtering`, and prints them.

They learn from every second 2D image, the two embryos and simulations, each at three radii.
"""

import numpy as np
import tifffile
from scipy import ndimage
from sklearn.linear_model import LogisticRegression

from claret_nuclei import ImageScene, simulate
from claret_nuclei.segmentation import filtering, grid, splitting
from claret_nuclei.segmentation.view import View, appearance
from tests.benchmarks.harness import real_data
from tests.benchmarks.nuclei_training.collection import EMBRYO_SPACING


def labeled_images():
    for path in sorted(real_data().glob("nuclei/2d/*_img.tif"))[::2]:
        yield tifffile.imread(path), tifffile.imread(str(path)[:-7] + "mask.tif"), (1, 1)
    for path in sorted(real_data().glob("nuclei/3d/*_raw.tif")):
        truth = ndimage.label(tifffile.imread(str(path)[:-7] + "nsn.tif"))[0]
        yield tifffile.imread(path), truth, EMBRYO_SPACING
    frame = next(simulate((24, 96, 96), 60, spacing=(2, 1, 1)))
    yield frame.image, frame.labels, (2, 1, 1)
    for seed, radius in enumerate([4, 4, 5, 7, 7, 10, 14, 20], 100):
        frame = next(simulate((20 * radius,) * 2, 30, radius=radius, seed=seed))
        yield frame.image, frame.labels, (1, 1)


def examples():
    """Views, their truth, and a weight that keeps crowded images from deciding alone."""
    for image, truth, spacing in labeled_images():
        scene = ImageScene.of(image, spacing)
        for radius in appearance(scene, False, None).radius * np.array([0.85, 1, 1.15]):
            view = View.of(image, spacing, appearance(scene, False, radius), False)
            every = tuple(slice(n // 3, None, n) for n in grid.binning(spacing, radius))
            yield view, truth[every], (30 / max(truth.max(), 15)) ** 0.7


def overlaps(labels, truth):
    table = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(table, (labels.ravel(), truth.ravel()), 1)
    return table


def fitted(cases):
    features, answers, weights = map(np.concatenate, zip(*cases, strict=True))
    spread = features[:, 1:].std(axis=0)
    model = LogisticRegression(C=0.3, max_iter=500).fit(features[:, 1:] / spread, answers, weights)
    return np.append(model.intercept_, model.coef_ / spread).round(2)


def joins(view, truth, weight, current):
    """The decisions met while joining by the `current` weights or, at first, by the truth."""
    seen = view.contrast
    labels, pieces = splitting.oversegment(
        seen.foreground, seen.signal, view.spacing, view.looks.radius
    )
    table, done = overlaps(labels, truth), False
    while len(pieces.pairs) and not done:
        features, (one, other) = pieces.features(), pieces.pairs.T
        owner, real = table[:, 1:].argmax(axis=1), table[:, 1:].max(axis=1) > 0.4 * table.sum(1)
        same = owner[one] == owner[other]
        odds = np.where(same, features[:, 1], -1) if current is None else features @ current
        into, done = pieces.best_joins(odds), not (odds > 0).any()
        used = real[one] & real[other] & (done | (into[other] == one))
        yield features[used], same[used], np.full(used.sum(), weight)
        pieces, before, table = pieces.joined(into), table, np.zeros_like(table)
        np.add.at(table, into, before)


def segments(view, truth, weight):
    seen = view.contrast
    labels = splitting.split(seen.foreground, seen.signal, view.spacing, view.looks.radius)
    table = overlaps(labels, truth)
    iou = table / np.maximum(table.sum(axis=0) + table.sum(axis=1)[:, None] - table, 1)
    features = filtering.features(labels, seen, view.spacing, view.looks)[1:]
    return features, iou[1:, 1:].max(axis=1) > 0.35, np.full(len(features), weight)


if __name__ == "__main__":
    views, decisions, weights = list(examples()), [], None
    for _ in range(3):
        decisions += [case for each in views for case in joins(*each, weights)]
        weights = fitted(decisions)
    print("splitting", weights.tolist())
    print("filtering", fitted([segments(*each) for each in views]).tolist())
