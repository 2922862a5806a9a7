"""Masks from paint programs as label images: colors become labels, and soft edges hard."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import naming
from claret.io import Image

_LEAST_CONTRAST = 64
"""Of 255. Labels that are closer to each other than this are numbers, and nobody's paint."""
_SOLID_SHARE = 0.2
"""A color is solid if this share of its pixels has no neighbor of another color."""
_RIPPLE = 12
"""Of 255: how much JPEG makes neighbors of one color differ."""
_NO_MASK = "its colors vary all over, so it is an image rather than a mask"
_WHITE = 0xFFFFFF


def as_labels(masks: Sequence[Image]) -> tuple[list[Image], Array | None]:
    """The masks with one value per pixel, and the color of each label if they are in color.

    Several colors become the labels 1, 2, … for all raters alike, from red over green to blue.
    """
    palettes = {mask.meta["palette"].tobytes() for mask in masks if "palette" in mask.meta}
    if not any("s" in mask.axes for mask in masks) and not _palettes_differ(masks):
        hardened = [_with_hard_edges(mask) for mask in masks]
        return hardened, masks[0].meta.get("palette") if len(palettes) == 1 else None
    codes = [_color_codes(mask) for mask in masks]
    used = [set(np.unique(each).tolist()) - {0} for each in codes]
    colors, palette = np.array([0, *sorted(set().union(*used), reverse=True)]), None
    if (np.ptp(_rgb(colors), axis=1) == 0).all():
        labels = [each & 255 for each in codes]
    elif max(map(len, used)) == 1:
        labels = [255 * (each > 0) for each in codes]
    else:
        labels = [np.where(c > 0, 1 + np.searchsorted(-colors[1:], -c), 0) for c in codes]
        palette = _rgb(colors)
    return [
        attrs.evolve(mask, source=values, axes=mask.axes.replace("s", ""), meta={})
        for mask, values in zip(masks, labels, strict=True)
    ], palette


def _palettes_differ(masks: Sequence[Image]) -> bool:
    """Whether one color has different numbers in different files, as paint programs save them."""
    numbers: dict[bytes, int] = {}
    return any(
        numbers.setdefault(mask.meta["palette"][number].tobytes(), number) != number
        for mask in masks
        if "palette" in mask.meta
        for number in np.unique(mask.values).tolist()
    )


def _rgb(codes: Array) -> Array:
    return np.asarray(codes[..., None] >> [16, 8, 0] & 255)


def _color_codes(mask: Image) -> Array:
    """0xRRGGBB for each pixel, and 0 for the background: transparent, black, or else white."""
    values = mask.values[..., None]
    if "palette" in mask.meta:
        values = mask.meta["palette"][mask.values]
    elif "s" in mask.axes:
        values = np.moveaxis(mask.values, mask.axes.index("s"), -1)
    if values.max() > 255:
        values = values // 257
    count = values.shape[-1]
    codes = (values[..., :3] if count > 2 else values[..., [0, 0, 0]]).astype(int) @ [
        2**16,
        2**8,
        1,
    ]
    if count in (2, 4) and np.ptp(alpha := values[..., -1]) > 0:  # painted on a transparent layer
        codes = np.where(alpha > alpha.max() / 2, np.where(codes > 0, codes, _WHITE), 0)
    with naming(mask.name):
        codes = _snapped(codes)
    on_white = codes.min() > 0 and np.mean(codes == _WHITE) > 0.5 and np.ptp(_rgb(codes), -1).any()
    return np.where(codes == _WHITE, 0, codes) if on_white else codes


def _with_hard_edges(mask: Image) -> Image:
    values = mask.values
    if mask.meta.get("fractional"):
        values = (values >= 0.5).view(np.uint8)
    elif values.dtype == np.uint8 and (top := values.max()) >= _LEAST_CONTRAST:
        is_binary = (values - 1).min() == top - 1  # 0 − 1 wraps around
        if not is_binary and "palette" not in mask.meta:
            with naming(mask.name):
                values = (_snapped(values.astype(np.int32) * 0x010101) & 255).astype(np.uint8)
    return attrs.evolve(mask, source=values)


def _is_flat(values: Array, tolerance: int) -> Array:
    from scipy import ndimage

    cross = ndimage.generate_binary_structure(values.ndim, 1)
    return np.asarray(ndimage.morphological_gradient(values, footprint=cross) <= tolerance)


def _snapped(codes: Array) -> Array:
    """Give the pixels that anti-aliasing or JPEG blended the nearest solid color around them."""
    from scipy import ndimage

    colors, index, counts = np.unique(codes, return_inverse=True, return_counts=True)
    rgb = _rgb(colors)
    is_solid = (
        np.bincount(index[_is_flat(codes, 0)], minlength=len(colors)) >= _SOLID_SHARE * counts
    )
    if np.sum(~is_solid) <= max(is_solid.sum(), 2) or np.ptp(rgb, axis=0).max() < _LEAST_CONTRAST:
        return codes
    flat = np.all([_is_flat(channel[index], _RIPPLE) for channel in rgb.T], axis=0)
    inside, solid = np.bincount(index[flat], minlength=len(colors)), list[int]()
    while inside.any():
        alike = (
            np.abs(rgb - rgb[commonest := int(inside.argmax())]).max(axis=1) <= _LEAST_CONTRAST / 2
        )
        is_new = all(np.abs(rgb[commonest] - rgb[n]).max() >= _LEAST_CONTRAST * 0.75 for n in solid)
        if is_new and inside[alike].sum() >= _SOLID_SHARE * counts[alike].sum():
            solid.append(commonest)
        inside[alike] = 0
    if not solid:
        raise InputError(_NO_MASK)
    if len(solid) == 1:  # the marks are too thin to have an inside
        solid.append(int(np.abs(rgb - rgb[solid[0]]).sum(axis=1).argmax()))
    distances = np.linalg.norm(rgb[:, None] - rgb[solid], axis=2).T[:, index]
    if len(solid) > 2:  # the edge of a white mark passes through the gray of another class
        alike = [
            ndimage.binary_opening(each < 3 * _RIPPLE, np.ones((2,) * codes.ndim))
            for each in distances
        ]
        distances += [1000 * ~ndimage.maximum_filter(each, 5) for each in alike]
    nearest = distances.argmin(axis=0)
    misfit = np.abs(rgb[index] - rgb[solid][nearest]).max(axis=-1)
    deep = ndimage.morphological_gradient(nearest, 7) == 0
    insides = [misfit[deep & (nearest == n)] for n in range(len(solid))]
    is_textured = any(np.median(each) > _RIPPLE / 4 for each in insides if each.size)
    if is_textured or np.mean(misfit == 0) < _SOLID_SHARE:
        raise InputError(_NO_MASK)
    return np.asarray(colors[solid][nearest])
