"""A simulated macula en face: a dense bed of capillaries, with a fovea, dropout and speckle."""

import numpy as np
from scipy import ndimage, spatial

from claret import Array

_FINE = 3
"""Vessels are drawn at this many times the resolution."""


def simulate_macula(
    seed: int = 0, size: int = 304, dropout: float = 0.0, fovea_px: float = 30.0
) -> tuple[Array, Array]:
    """Capillaries are the edges of a Voronoi mesh, under a few winding large vessels.

    Args:
        seed: The same seed gives the same vessels, whatever the dropout.
        size: Rows and columns; the default is 3 mm in pixels of 10 µm.
        dropout: The share of the area that has lost its capillaries.
        fovea_px: The radius of the avascular zone.

    Returns:
        The image, and the pixels that vessels cover by half or more.
    """
    rng = np.random.default_rng(seed)
    y, x = (np.indices((size * _FINE,) * 2) + 0.5) / _FINE
    nearest = spatial.KDTree(rng.uniform(0, size, (size**2 // 70, 2))).query(np.stack([y, x], -1))[
        1
    ]
    edges = ndimage.maximum_filter(nearest, 2) != ndimage.minimum_filter(nearest, 2)
    radius = np.hypot(y - size / 2, x - size / 2)
    patches = np.kron(
        ndimage.gaussian_filter(rng.normal(size=(size, size)), 16), np.ones((_FINE,) * 2)
    )
    edges &= (radius > fovea_px) & (patches >= np.quantile(patches, dropout))
    edges |= np.abs(radius - fovea_px) < 0.5 / _FINE
    capillaries, large = (
        ndimage.distance_transform_edt(~edges) < 0.7 * _FINE,
        np.zeros(y.shape, bool),
    )
    for angle in rng.uniform(0, 1) + np.arange(7) * 2 * np.pi / 7:
        bend = angle + 0.15 * np.sin(radius / rng.uniform(12, 25))
        aside = np.angle(np.exp(1j * (np.arctan2(y - size / 2, x - size / 2) - bend))) * radius
        large |= (np.abs(aside) < 1 + 3 * radius / size) & (radius > 1.6 * fovea_px)

    def coarse(fine: Array) -> Array:
        return np.asarray(fine.reshape(size, _FINE, size, _FINE).mean(axis=(1, 3)))

    flow = ndimage.gaussian_filter(coarse(np.maximum(0.45 * capillaries, large)), 0.7)
    speckle = ndimage.gaussian_filter(rng.normal(size=flow.shape), 0.5)
    image = (0.1 + flow) * (1 + 0.2 * speckle) + 0.03 * rng.normal(size=flow.shape)
    return image * np.linspace(0.8, 1, size), coarse(capillaries | large) >= 0.5
