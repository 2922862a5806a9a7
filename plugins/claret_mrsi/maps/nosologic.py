"""The colors of a nosologic map: hue for the tumor probability, opacity for the quality."""

from typing import Literal

import numpy as np

from claret import Array

Palette = Literal["traffic", "colorblind"]

PALETTES: dict[str, tuple[tuple[int, int, int], ...]] = {
    "traffic": ((0, 170, 60), (255, 225, 0), (225, 20, 20)),
    "colorblind": ((0, 114, 178), (240, 228, 66), (200, 70, 0)),
}
"""Red, green and blue at tumor probabilities of 0, ½ and 1."""
OPACITY = 0.7
"""That of a perfect spectrum, which lets the anatomy show through."""


def nosologic_colors(
    tumor: Array, quality: Array | float = 1.0, palette: Palette = "traffic"
) -> Array:
    """The colors of a tumor map.

    Args:
        tumor: (…), the probability, which gives the hue.
        quality: From 0 to 1, which gives the opacity. At 0 a voxel stays uncolored.
        palette: ``traffic`` or ``colorblind``.

    Returns:
        (…, 4) RGBA from 0 to 1.
    """
    stops = np.array(PALETTES[palette]) / 255
    channels = [np.interp(tumor, [0, 0.5, 1], stop) for stop in stops.T]
    return np.stack([*channels, np.broadcast_to(OPACITY * quality, np.shape(tumor))], axis=-1)
