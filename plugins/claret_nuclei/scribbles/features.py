"""The thesis's table 4.1: eight filters at seven scales, of which it keeps twenty."""

from collections.abc import Callable, Sequence

import attrs
import numpy as np

from claret import Array
from claret.imaging import FilterBank, filter_radius
from claret.runtime import parallel_runs

THESIS_RADIUS = 11.7
"""The radius of the thesis's nuclei in voxels. Scales grow and shrink with the nuclei."""
SCALES = (0.3, 0.7, 1.0, 1.6, 3.5, 5.0, 10.0)

_FILTERS: dict[str, Callable[[FilterBank, float], Array]] = {
    "gaussian": FilterBank.gaussian,
    "structure tensor": lambda bank, sigma: bank.structure_tensor(sigma, sigma / 2),
    "hessian": FilterBank.hessian,
    "gradient magnitude": FilterBank.gradient_magnitude,
    "hessian eigenvalues": FilterBank.hessian_eigenvalues,
    "difference of gaussians": FilterBank.difference_of_gaussians,
    "structure tensor eigenvalues": lambda bank, sigma: bank.structure_tensor_eigenvalues(
        sigma, sigma / 2
    ),
    "laplacian": FilterBank.laplacian,
}
_SLAB_VOXELS = 2**21


@attrs.frozen
class Feature:
    """One filter at one scale. It has several channels if it is a tensor or its eigenvalues."""

    filter: str = attrs.field(validator=attrs.validators.in_(tuple(_FILTERS)))
    """Its name, such as "gaussian" or "hessian eigenvalues"."""
    scale: float
    """The Gaussian's deviation in voxels, for nuclei of the thesis's radius of 11.7."""

    def __str__(self) -> str:
        return f"{self.filter} {self.scale:g}"

    def of(self, bank: FilterBank, radius: float = THESIS_RADIUS) -> Array:
        """Its values as (channels, *image), with the scale stretched to nuclei of this `radius`."""
        values = _FILTERS[self.filter](bank, self.scale * radius / THESIS_RADIUS)
        return values.reshape(-1, *bank.image.shape)

    def channels(self, ndim: int) -> int:
        """How many values it has per voxel, in an image of `ndim` dimensions."""
        return len(self.of(FilterBank.of(np.zeros((1,) * ndim))))


def all_features() -> tuple[Feature, ...]:
    """The 56 features that `select_features` starts from: eight filters at seven scales."""
    return tuple(Feature(name, scale) for name in _FILTERS for scale in SCALES)


TABLE_4_1 = tuple(
    Feature(name, scale)
    for name, scales in {
        "gaussian": (1.6, 3.5),
        "structure tensor": (1.0, 1.6, 3.5, 5.0),
        "hessian": (1.6, 3.5, 5.0, 10.0),
        "hessian eigenvalues": (3.5, 5.0, 10.0),
        "difference of gaussians": (5.0, 10.0),
        "structure tensor eigenvalues": (3.5, 5.0, 10.0),
        "laplacian": (5.0, 10.0),
    }.items()
    for scale in scales
)
"""The 20 features that the thesis keeps, and that `train` takes by default."""


def feature_reach(features: Sequence[Feature], radius: float, step: float) -> int:
    """From how many voxels away a feature can depend on the image."""
    widest = max(feature.scale for feature in features) * radius / THESIS_RADIUS / step
    return filter_radius(widest) + filter_radius(widest / 2)


def map_features(
    function: Callable[[Array], Array],
    image: Array,
    wanted: Array,
    spacing: Sequence[float],
    radius: float,
    features: Sequence[Feature],
) -> Array:
    """Apply a function to the (voxels, channels) of the `wanted` voxels, a slab at a time."""
    reach = feature_reach(features, radius, spacing[0])

    def in_slab(rows: slice) -> list[Array]:
        if not (chosen := np.flatnonzero(wanted[rows])).size:
            return []
        low = max(rows.start - reach, 0)
        bank = FilterBank.of(image[low : rows.stop + reach], spacing)
        chosen += (rows.start - low) * image[0].size
        channels = [c.ravel()[chosen] for each in features for c in each.of(bank, radius)]
        return [function(np.stack(channels, axis=1))]

    slabs = parallel_runs(in_slab, len(image), max(_SLAB_VOXELS // image[0].size, reach))
    results = [result for slab in slabs for result in slab]
    return np.concatenate(results) if results else np.empty(0, np.float32)
