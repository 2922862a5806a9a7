"""From a gray en face image to vessels, from sparse skin to a dense capillary bed.

Two questions are kept apart. Where is there any flow? That is where the local contrast exceeds
the noise, which is measured only in tissue without lines. And which pixels there are vessel? Those
that are brighter than the perfused tissue around them, with a bonus for lying on a line.
"""

import numpy as np
from scipy import ndimage, special

from claret import Array

# Lengths are in units of the finest detail, which is a pixel unless the image was enlarged.
_NATIVE_DETAIL = 1.0
"""The ratio of first to second differences up to which an image counts as not enlarged."""
_SURROUNDINGS = (1.5, 0.38), (30.0, 0.62)
"""The widths and shares of the means that make up the threshold."""
_UNPERFUSED_WEIGHT = 0.01
"""In those means, so that the threshold does not sink beside an avascular zone."""
_LINE_BONUS = 1.4
"""Times the difference of the curvatures. It, the offset and the means were set on six maculas."""
_OFFSET = 0.215
"""Of the local contrast. It offsets the bonus that a pixel gets on average."""
_NOISE_MARGIN = 1.9
"""White noise reaches this many times its median contrast in about one pixel of a thousand."""
_FAINTEST = 0.13
"""Of the image's range: contrast that counts as flow where no tissue shows the noise by itself."""
_LINE_EVIDENCE = 0.06
"""The `_line_evidence` of noise is within ±0.03, and that of a capillary bed above 0.15."""
_SPECK, _PINHOLE = 16, 10


def is_binary(image: Array) -> bool:
    """Whether an image has two values at most, and so needs no cleaning."""
    return bool(np.all((image == image.min()) | (image == image.max())))


def binarize(image: Array) -> Array:
    """Find the bright vessels of an en face image.

    Args:
        image: (rows, columns) of gray values on any scale.

    Returns:
        A boolean image. Pure noise has no vessels.
    """
    if is_binary(image):
        return np.asarray(image > image.min())
    image = ((image - image.min()) / np.ptp(image)).astype(np.float32)
    unit = detail_px(image)
    sharp, smooth = (blurred(image, width * unit) for width in (0.5, 1))
    window = round(5 * unit) | 1
    contrast = ndimage.maximum_filter(smooth, window) - ndimage.minimum_filter(smooth, window)
    perfused = _perfused(image, smooth, contrast, unit)
    if not perfused.any():
        return perfused
    weights = perfused + np.float32(_UNPERFUSED_WEIGHT)
    threshold = sum(
        share * blurred(image * weights, width * unit) / blurred(weights, width * unit)
        for width, share in _SURROUNDINGS
    )
    score = sharp + _LINE_BONUS * unit**2 * _curvatures(smooth)[1] - threshold
    vessels = (score > _OFFSET * blurred(contrast, 2 * unit)) & perfused
    return without_specks(vessels, round(3 * unit**2))


def detail_px(image: Array) -> float:
    """How many pixels the finest detail spans; 1 unless the image was enlarged or oversampled."""
    image = ndimage.gaussian_filter(image, 0.5)
    steps, bends = (sum(np.diff(image, n, axis).var() for axis in (0, 1)) for n in (1, 2))
    return float(np.clip(np.sqrt(steps / (bends or 1)) / _NATIVE_DETAIL, 1, min(image.shape) / 16))


def blurred(image: Array, width: float) -> Array:
    """A Gaussian filter; a wide one by three box filters, which take the same time at any width."""
    if width < 3:
        return np.asarray(ndimage.gaussian_filter(image, width))
    for _ in range(3):
        image = ndimage.uniform_filter(image, round(2 * width) | 1)
    return image


def _perfused(image: Array, smooth: Array, contrast: Array, unit: float) -> Array:
    """Where the contrast exceeds the noise, and the flat insides of the wide vessels there."""
    activity = blurred(contrast, 3 * unit)
    faintest = _FAINTEST * np.ptp(np.quantile(smooth, [0.002, 0.998]))
    quiet = activity <= np.median(activity)
    if _line_evidence(image, quiet, unit) < _LINE_EVIDENCE:
        noise = np.quantile(contrast[quiet], 0.6)
        floor = max(_NOISE_MARGIN * noise, faintest / 2)
        found = without_specks(contrast > floor, round(100 * unit**2))
    else:
        floor = min(_NOISE_MARGIN * np.quantile(activity, 0.01), faintest)
        found = blurred(contrast, unit) > floor
    if not found.any():
        return found
    flats, count = ndimage.label(~found)
    rims = ndimage.maximum_filter(flats, 5) * found

    def means(values: Array, pieces: Array) -> Array:
        sums, sizes = (np.bincount(pieces.ravel(), w, count + 1) for w in (values.ravel(), None))
        return np.asarray(sums[1:] / sizes[1:].clip(1))

    is_plateau = means(smooth, flats) > means(blurred(smooth, 4 * unit), rims) + floor / 2
    return np.asarray(np.append(True, is_plateau)[flats])


def _curvatures(smooth: Array) -> tuple[Array, Array]:
    """Half the sum and half the difference of the Hessian's eigenvalues."""
    p = np.pad(smooth, 1, "reflect")
    down, across = p[2:, 1:-1] + p[:-2, 1:-1] - 2 * smooth, p[1:-1, 2:] + p[1:-1, :-2] - 2 * smooth
    mixed = (p[2:, 2:] + p[:-2, :-2] - p[2:, :-2] - p[:-2, 2:]) / 4
    return (down + across) / 2, np.hypot((down - across) / 2, mixed)


def _line_evidence(image: Array, where: Array, unit: float) -> float:
    """The correlation of the two curvatures' sizes, which are equal on a line.

    In Gaussian noise of any grain they are independent. Ranks make other noise Gaussian.
    """
    levels = np.unique(np.quantile(image[where], np.linspace(0, 1, 256)))
    shares = (np.searchsorted(np.sort(image[where]), levels) + 0.5) / where.sum()
    normal = np.interp(image, levels, special.ndtri(shares.clip(0.002, 0.998))).astype(np.float32)
    total, difference = (np.abs(each[where]) for each in _curvatures(blurred(normal, unit)))
    if not (total.std() and difference.std()):
        return 0.0
    chance = 4 * unit / np.sqrt(where.sum())
    return float(np.corrcoef(total, difference)[0, 1] - chance)


def tidy(vessels: Array) -> Array:
    """Drop specks and fill pinholes, each of which would add a piece or a loop to the skeleton."""
    return ~without_specks(~without_specks(vessels, _SPECK), _PINHOLE, 1)


def without_specks(mask: Array, least: int, connectivity: int = 2) -> Array:
    """A mask's pieces of at least so many pixels."""
    pieces, _ = ndimage.label(mask, ndimage.generate_binary_structure(2, connectivity))
    return np.asarray(mask & (np.bincount(pieces.ravel()) >= least)[pieces])
