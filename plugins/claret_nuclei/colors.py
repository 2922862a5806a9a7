"""What a color picture shows: a stained section, one dye, or several."""

import numpy as np

from claret import Array

_STRAY_COLOR = 0.1
"""JPEG leaves up to this share of one color's contrast in the others."""
_SAME_PATTERN = 0.98
"""The correlation between the colors of a tinted gray image."""
_GRAY = 0.01
"""The mean difference between the colors of a gray picture, as a share of white."""


def is_stained(colors: Array) -> bool:
    """Whether (3, pixels) show colors in transmitted light.

    A stain lets at least one color through nearly everywhere, and somewhere all three get through.
    Fluorescence is black between the cells, or lacks a color.
    """
    white = 255 if colors.dtype == np.uint8 else float(colors.max())
    most, least = colors.max(axis=0).astype(float), colors.min(axis=0).astype(float)
    dim, typical = np.percentile(most, [10, 50])
    pale = dim > white / 4 and typical > 0.4 * white and np.percentile(least, 99) > white / 4
    return bool(pale and (most - least).mean() > _GRAY * white)


def is_one_dye(colors: Array) -> bool:
    """Whether (3, pixels) are one gray image, shown in gray or in a single color."""
    deviations = np.std(colors, axis=1)
    used = np.compress(deviations > _STRAY_COLOR * deviations.max(), colors, axis=0)
    return len(used) < 2 or bool(np.corrcoef(used).min() > _SAME_PATTERN)
