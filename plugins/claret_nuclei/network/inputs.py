"""What the network is shown: an image with bright nuclei, free of its exposure."""

from enum import Enum

import numpy as np

from claret import Array

INPUT_CHANNELS = 4
_PERCENTILES = (1, 99.9)
_FAINT = 0.04
"""Above this share of the intensity range, the second channel is about logarithmic."""


class Light(Enum):
    """How an image was formed."""

    EMITTED = "fluorescence"
    ABSORBED = "a stain or a bright field"
    INVERTED = "fluorescence shown as a negative"

    @property
    def dark(self) -> bool:
        """Whether the nuclei are."""
        return self is not Light.EMITTED

    def with_bright_nuclei(self, planes: Array) -> Array:
        """Gray planes are inverted if need be. Those of `stain_planes` already are."""
        return -planes if self.dark and len(planes) == 1 else planes


def stain_planes(rgb: Array) -> Array:
    """(2, y, x) from (3, y, x): how much a nuclear stain absorbs, and how red the rest is.

    Hematoxylin absorbs red and green light; eosin and blood absorb green and let red through.
    """
    red, green = rgb[:2].astype(np.float32)
    return np.stack([-(0.75 * red + 0.25 * green), red - green])


def intensity_range(values: Array) -> tuple[float, float]:
    """The values that the network sees as 0 and 1. They are equal only in a constant image."""
    low, high = np.percentile(values, _PERCENTILES)
    return float(low), float(high if high > low else values.max())


def network_input(brightness: Array, redness: Array | float, absorbed: bool) -> Array:
    """(…, 4) channels, from planes in units of the intensity range.

    The logarithm keeps faint nuclei visible beside bright ones. `absorbed` tells the network that
    the image is one of absorbed light, and was inverted.
    """
    channels = np.empty((*brightness.shape, INPUT_CHANNELS), np.float32)
    channels[..., 0] = 2 * np.clip(brightness, -0.25, 1.5) - 0.5
    channels[..., 1] = 0.6 * np.arcsinh(np.clip(brightness, -0.1, 30) / np.float32(_FAINT)) - 1
    channels[..., 2] = np.clip(redness, -2, 2)
    channels[..., 3] = absorbed
    return channels
