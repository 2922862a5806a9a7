"""Hard kinds of image with their truth, drawn independently of the network's training data."""

import numpy as np
from scipy import ndimage


def _ellipses(rows, columns, pitch, semiaxes, rng):
    y, x = np.mgrid[: rows * pitch, : columns * pitch] % pitch - pitch / 2
    cell = np.kron(np.arange(rows * columns).reshape(rows, -1), np.ones((pitch, pitch), int))
    angle = rng.uniform(0, np.pi, rows * columns)[cell]
    along, across = y * np.cos(angle) + x * np.sin(angle), x * np.cos(angle) - y * np.sin(angle)
    return (cell + 1) * (np.hypot(along / semiaxes[0], across / semiaxes[1]) < 1)


def _grain(shape, sigma, rng):
    field = ndimage.gaussian_filter(rng.normal(size=shape), sigma)
    return field / field.std()


def _spots(shape, count, sigma, rng):
    points = np.zeros(shape)
    points.flat[rng.choice(points.size, count, replace=False)] = 2 * np.pi * sigma**2
    return ndimage.gaussian_filter(points, sigma)


def _photographed(light, rng):
    return rng.poisson(10 + ndimage.gaussian_filter(np.maximum(light, 0), 1)).astype(np.uint16)


def textured():
    labels = _ellipses(2, 3, 130, (48, 34), rng := np.random.default_rng(1))
    return _photographed((labels > 0) * (100 + 25 * _grain(labels.shape, 2.5, rng)), rng), labels


def chromocenters():
    labels = _ellipses(2, 3, 130, (48, 34), rng := np.random.default_rng(2))
    return _photographed(
        (labels > 0) * (60 + 150 * _spots(labels.shape, 200, 2.2, rng)), rng
    ), labels


def bright_mitoses():
    labels = _ellipses(3, 3, 100, (36, 27), rng := np.random.default_rng(3))
    return _photographed((labels > 0) * np.where(labels % 4 == 2, 1500, 120), rng), labels


def packed_sheet():
    labels = _ellipses(12, 12, 17, (8.3, 7.6), rng := np.random.default_rng(4))
    return _photographed(rng.uniform(300, 420, 145)[labels] * (labels > 0), rng), labels


def granules():
    labels = _ellipses(2, 2, 170, (23, 20), rng := np.random.default_rng(5))
    return _photographed(
        np.where(labels, 400, 120 * _spots(labels.shape, 500, 2.2, rng)), rng
    ), labels


def section():
    """Hematoxylin and eosin, by Beer's law."""
    labels = _ellipses(4, 5, 44, (14, 9), rng := np.random.default_rng(6))
    blue = ndimage.gaussian_filter((labels > 0) * (1.3 + 0.2 * _grain(labels.shape, 1.5, rng)), 1)
    pink = np.maximum(0.5 + 0.2 * _grain(labels.shape, (2, 8), rng), 0)
    density = blue[..., None] * [0.65, 0.7, 0.29] + pink[..., None] * [0.07, 0.99, 0.11]
    return np.uint8(240 * np.exp(-density)), labels


def bright_field():
    labels = _ellipses(3, 4, 60, (13, 10), rng := np.random.default_rng(7))
    return _photographed(np.where(labels, 900, 2500), rng), labels
