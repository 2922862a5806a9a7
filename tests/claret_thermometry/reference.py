"""The paper's scores with plain scipy.ndimage, and the scoring of simulated scenes."""

import numpy as np
from scipy import ndimage

from claret_thermometry import Verdict, analyze


def whole(quarter):
    reach = [(0, 0), (quarter.shape[1] - 1, 0), (quarter.shape[2] - 1, 0)]
    return np.pad(quarter, reach, "reflect").astype(float)


def ndimage_scores(rise, template):
    def over(image, weights):
        return ndimage.correlate(image, weights, mode="constant")

    rise, hottest = rise.astype(float), template.max(axis=(1, 2)).argmax()
    peak, ones = template[hottest], np.ones(template.shape[1:])
    error = over(rise[hottest] ** 2, ones) - 2 * over(rise[hottest], peak) + (peak**2).sum()
    spatial = 1 - error / ((peak.max() - peak) ** 2).sum()
    centered = template - template.mean()
    weights, mean = 1 / (centered**2).sum(axis=0), over(rise.sum(axis=0), ones) / template.size
    error = over((rise**2).sum(axis=0), weights) - 2 * mean * over(rise.sum(axis=0), weights)
    error -= 2 * sum(over(frame, weights * own) for frame, own in zip(rise, centered, strict=True))
    error += mean**2 * len(rise) * weights.sum() + 2 * mean * (weights * centered).sum() + ones.size
    product = spatial.clip(0) * (1 - error / ones.size).clip(0)
    return product / product.max()


def judge(scene, series=None, **options):
    """The class at each spot's center, false heat pixels, and the undecided share of the tissue."""
    classes = analyze(series or scene.series, scene.heating, **options).classes[:, :, 0]
    at_spots = [classes[round(x), round(y)] for x, y, *_ in scene.spots]
    false = np.sum((classes == Verdict.HEAT) & (scene.true_rise_c < 0.5))
    return at_spots, false, np.mean(classes[scene.tissue] >= Verdict.DOUBTFUL)
