"""An en face image on its way from stripes to numbers."""

from typing import Literal

import attrs

from claret import Array
from claret_angiography.en_face.binarization import binarize, is_binary
from claret_angiography.en_face.measures import Measures, measure
from claret_angiography.en_face.stripes import frequency_rejection, remove_stripes


@attrs.frozen(eq=False)
class EnFace:
    """An image before and after cleaning, and its vessels."""

    before: Array
    after: Array
    measures: Measures


def analyze_en_face(
    image: Array,
    spacing_um: tuple[float, float] | None = None,
    method: Literal["default", "paper"] = "default",
    stripes: Literal["rows", "columns", "none"] = "rows",
) -> EnFace:
    """Remove stripes, binarize and measure. An image of two values is measured as it is."""
    after, destripe = image, frequency_rejection if method == "paper" else remove_stripes
    if stripes != "none" and not is_binary(image):
        after = destripe(image) if stripes == "rows" else destripe(image.T).T
    return EnFace(image, after, measure(binarize(after), spacing_um))
