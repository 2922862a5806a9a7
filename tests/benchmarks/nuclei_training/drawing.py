"""Simulated fields of nuclei, and the textures that the augmentation lays over all images."""

import numpy as np
from scipy import ndimage

SIZE = 224
TEXTURE_SIZE = 512
GRAIN_SIGMAS = (0.01, 0.6, 1, 1.6, 2.5, 4, 7, 14, 35)
SPOT_SIGMAS = (0.6, 0.9, 1.3, 1.8, 2.5, 3.3)
SPOT_COVERS = (0.002, 0.015, 0.06, 0.2, 0.7)


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _smooth(field, sigma):
    spectrum = ndimage.fourier_gaussian(np.fft.rfft2(field), sigma, n=field.shape[1])
    return np.fft.irfft2(spectrum).astype(np.float32)


class Textures:
    """Large random fields, drawn once. A patch takes a random window of one."""

    def __init__(self, rng, size):
        self.size, shape = size, (TEXTURE_SIZE, TEXTURE_SIZE)

        def grain(sigma):
            field = _smooth(rng.normal(size=shape), sigma)
            return (field - field.mean()) / field.std()

        def spots(sigma, cover):
            area = 2 * np.pi * sigma**2
            points = (rng.random(shape) < cover / area) * rng.uniform(0.35, 1, shape)
            return _smooth(points, sigma) * np.float32(area / max(1, 1.7 * cover**0.5))

        self._grains = [grain(sigma) for sigma in GRAIN_SIGMAS]
        self._spots = [[spots(sigma, cover) for cover in SPOT_COVERS] for sigma in SPOT_SIGMAS]
        self._streaks = [grain(s) for s in ((0.7, 5), (1.2, 12), (2.5, 20), (1, 2.5), (0.5, 80))]
        self._fibers = [
            np.exp(-((grain(sigma) / width) ** 2)) * np.clip(grain(25) + 0.3, 0, 1)
            for sigma, width in ((30, 0.04), (20, 0.1), (12, 0.15), ((6, 30), 0.25), ((4, 15), 0.4))
        ]

    def _window(self, rng, field):
        y, x = rng.integers(TEXTURE_SIZE - self.size, size=2)
        window = field[y : y + self.size, x : x + self.size]
        return window.T if rng.random() < 0.5 else window

    def grain(self, rng, sigma):
        """Gaussian noise of unit deviation, with about this correlation length."""
        nearest = np.abs(np.log(np.divide(GRAIN_SIGMAS, sigma))).argmin()
        return self._window(rng, self._grains[nearest]) * np.float32(rng.choice([-1, 1]))

    def spots(self, rng, sigma, covers):
        """Granules with peaks of up to about 1. `covers` are indices of SPOT_COVERS."""
        nearest = np.abs(np.log(np.divide(SPOT_SIGMAS, sigma))).argmin()
        return self._window(rng, self._spots[nearest][rng.choice(covers)])

    def streaks(self, rng):
        return self._window(rng, self._streaks[rng.integers(len(self._streaks))])

    def fibers(self, rng):
        return self._window(rng, self._fibers[rng.integers(len(self._fibers))])


def _places(rng, radius, aspect):
    """(y, x, radius, aspect, angle) of nuclei: scattered, in colonies, or packed like a tissue."""
    tries = int((SIZE / radius) ** 2 * rng.choice([0.025, 0.07, 0.2, 0.8, 2.5]) + 2)
    spread, gap = rng.uniform(0.04, 0.28), rng.uniform(0.68, 1.1)
    points = rng.uniform(-radius / 2, SIZE + radius / 2, (tries, 2))
    wave = np.sin(points @ rng.normal(0, 0.025, (2, 2)) + rng.uniform(0, 6, 2))
    angles = wave[:, 0] + rng.normal(0, rng.choice([0.15, 3]), tries)
    radii = radius * rng.lognormal(0, spread, tries)
    aspects = np.maximum(aspect ** rng.uniform(0.4, 1.3, tries), 1)
    nuclei = np.column_stack([points, radii, aspects, angles])
    if tries > 30 and rng.random() < 0.5:
        nuclei = nuclei[wave[:, 1] >= min(rng.uniform(-0.6, 0.5), wave[:, 1].max())]
    free, kept = np.ones(len(nuclei), bool), []
    while free.any():
        kept.append(one := nuclei[free.argmax()])
        dy, dx = (nuclei[:, :2] - one[:2]).T
        toward = np.arctan2(dy, dx)
        free &= np.hypot(dy, dx) > gap * (_reach(one, toward) + _reach(nuclei.T, toward))
    return kept


def _reach(nucleus, direction):
    _, _, radius, aspect, angle = nucleus
    turn = direction - angle
    return radius / np.sqrt(np.cos(turn) ** 2 / aspect + np.sin(turn) ** 2 * aspect)


def draw_nuclei(rng, textures):
    """An image without noise, in which a typical nucleus has the brightness 1, and its labels."""
    radius = log_uniform(rng, 7, 22)
    labels, nearest = np.zeros((SIZE, SIZE), np.int32), np.full((SIZE, SIZE), 9, np.float32)
    second = nearest.copy()
    overlaid, ghosts = np.zeros((2, SIZE, SIZE), np.float32)
    places = _places(
        rng, radius, rng.choice([1.1, 1.4, 1.7, 2.2, 3], p=[0.2, 0.3, 0.25, 0.15, 0.1])
    )
    brightness = rng.lognormal(0, rng.uniform(0.05, 0.55), len(places) + 1).clip(0.25, 4)
    mitotic = rng.random(len(brightness)) < rng.choice([0, 0.06, 0.7], p=[0.5, 0.42, 0.08])
    brightness[mitotic] *= rng.uniform(1, 2.5)
    lobes, defocused = rng.choice([0.005, 0.02, 0.04, 0.07]), rng.choice([0, 0, 0, 0.25])
    for label, nucleus in enumerate(places, 1):
        y, x, size, aspect, _ = nucleus
        half = 1.5 * size * aspect**0.5
        box = tuple(slice(max(int(at - half), 0), min(int(at + half) + 1, SIZE)) for at in (y, x))
        rows, columns = np.ogrid[box]
        direction = np.arctan2(rows - y, columns - x)
        bumps = sum(
            rng.normal(0, lobes) * np.cos(k * direction + rng.uniform(0, 7)) for k in (2, 3, 4)
        )
        distance = np.hypot(rows - y, columns - x) / (_reach(nucleus, direction) * (1 + bumps))
        if label > 1 and rng.random() < defocused:
            ghosts[box] += (distance < 1) * rng.uniform(0.1, 0.4)
            continue
        overlaid[box] += brightness[label] * (distance < 1)
        labels[box][distance < np.minimum(nearest[box], 1)] = label
        second[box] = np.minimum(second[box], np.maximum(nearest[box], distance))
        nearest[box] = np.minimum(nearest[box], distance)
    inside, depth = labels > 0, np.minimum(nearest, 1)
    dye = brightness[labels].astype(np.float32) * inside
    if rng.random() < 0.25:  # a thick sample, in which nuclei lie over each other
        dye += rng.uniform(0.3, 1) * (overlaid - dye)
    else:
        seam = np.exp(-(((second - nearest) / rng.uniform(0.1, 0.3)) ** 2))
        dye *= 1 - rng.uniform(0.1, 0.75) * seam
    dome = rng.choice([0, rng.uniform(0, 0.55), -rng.uniform(0, 1.3)], p=[0.2, 0.55, 0.25])
    dye *= (1 - dome * depth ** (2 if dome > 0 else 5)) / (1 - 0.35 * dome)
    chromosomes = np.clip(1 + 0.7 * textures.grain(rng, 0.11 * radius), 0.15, 2)
    dye = np.where(mitotic[labels], dye * chromosomes, dye)
    if defocused:
        dye += ndimage.gaussian_filter(ghosts, 0.45 * radius)
    return dye.astype(np.float32), labels
