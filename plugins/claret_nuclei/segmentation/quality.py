"""Reasons to look at a result before using it."""

import numpy as np

from claret_nuclei.measure.objects import Nuclei
from claret_nuclei.network.detector import Detector
from claret_nuclei.stack import ImageScene

_SURE = 0.75
"""A confidence. Of the segments below it in the training images, two in five are wrong."""
_MOST_UNSURE = 1 / 3
_FEWEST_PIXELS = 3
"""The radius below which the network misses many nuclei."""


def quality_warnings(
    scene: ImageScene, nuclei: Nuclei, detector: Detector | None
) -> tuple[str, ...]:
    """Sentences for the summary. The `detector` is that of the network, if it drew the outlines."""
    if not len(nuclei):
        return ("No nucleus was found. If there are some, check --channel or give --radius",)
    warnings = []
    unsure = np.mean(nuclei.confidences < _SURE)
    if unsure > _MOST_UNSURE:
        warnings.append(
            f"The network is unsure of {unsure:.0%} of the nuclei, as happens where they are "
            "faint, blurred or overlapping"
        )
    if detector and detector.scale and detector.scale.rival_radius:
        warnings.append(
            f"Objects of the radius {detector.scale.rival_radius:.3g} look like nuclei too. "
            "If they are the nuclei, give that as --radius"
        )
    if detector and (pixels := detector.radius / max(scene.spacing[-2:])) < _FEWEST_PIXELS:
        warnings.append(f"With a radius of {pixels:.1f} pixels, nuclei are easily missed or joined")
    if len(scene.shape) == 3 and "z" not in scene.stack.image.spacing:
        warnings.append(
            "The slices' distance is not known, and was taken as a pixel's. Give --spacing"
        )
    elif detector and len(scene.shape) == 3 and scene.spacing[0] > detector.radius:
        warnings.append(
            "The slices are over a radius apart, so nuclei above each other may be joined"
        )
    return tuple(warnings)
