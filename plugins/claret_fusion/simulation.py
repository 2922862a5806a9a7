"""A lesion, images of it, and raters with known faults."""

import attrs
import numpy as np
from scipy import ndimage

from claret import Array, InputError
from claret.errors import listed

SCENARIOS = ("equal", "biased", "careless", "regional", "speckled")
HARD_SCENARIOS = ("wrong-object", "small-marks", "cliques", "mixed", "copies")
_CONTRASTS = (40.0, -20.0, 30.0)


@attrs.frozen(eq=False)
class Case:
    """A simulated lesion: its boolean `truth`, the raters' masks, and images of it."""

    truth: Array
    masks: Array
    """(raters, *shape)."""
    images: Array
    """(modalities, *shape)."""


def simulate(
    scenario: str = "equal",
    shape: tuple[int, ...] = (128, 128),
    raters: int = 5,
    radius: float = 30,
    seed: int = 0,
    modalities: int = 3,
) -> Case:
    """Each rater thresholds the true signed distance plus a smooth field of errors, in voxels.

    ``equal``: deviation 3. ``biased``: 3, with offsets from −2 to 3. ``careless``: a minority at 2,
    the others at 5 with offset 3 and stray blobs. ``regional``: 0.7 in the rater's own sector and 6
    elsewhere. ``speckled``: 2, with a tenth of the voxels flipped.

    In the others, agreement misleads. ``wrong-object``: a minority outlines something larger or
    elsewhere. ``small-marks``: a minority marks only a dot, and the rest err widely. ``cliques``:
    some share one offset, and the rest another. ``mixed``: each has its own deviation and offset.
    ``copies``: a minority traces one poor outline.

    Args:
        scenario: One of the names above.
        shape: 2D or 3D.
        raters: How many.
        radius: The lesion's, in voxels.
        seed: Of all that is random.
        modalities: How many images to make.
    """
    if scenario not in (*SCENARIOS, *HARD_SCENARIOS):
        raise InputError(
            f"no scenario {scenario!r}. There are: {listed(SCENARIOS + HARD_SCENARIOS)}"
        )
    rng = np.random.default_rng(seed)

    def field(length: float) -> Array:
        smooth = ndimage.gaussian_filter(rng.standard_normal(shape, "f4"), length, mode="wrap")
        return np.asarray(smooth / smooth.std())

    axes = np.meshgrid(*(np.arange(n) - n / 2 for n in shape), indexing="ij", sparse=True)
    truth = np.sqrt(sum(axis**2 for axis in axes)) < radius * (1 + 0.15 * field(radius / 4))
    distance = ndimage.distance_transform_edt(truth) - ndimage.distance_transform_edt(~truth)
    distance -= np.sign(distance) / 2
    sector = (np.arctan2(axes[0], axes[1]) / (2 * np.pi) % 1 * raters).astype(int)

    def ball(center: Array, size: float) -> Array:
        return np.asarray(
            size - np.sqrt(sum((a - c) ** 2 for a, c in zip(axes, center, strict=True)))
        )

    def hard_outlines() -> list[Array]:
        noise, few = radius * rng.uniform(0.04, 0.2), rng.integers(1, max((raters + 1) // 2, 2))
        levels = [distance] * raters
        if scenario == "wrong-object":
            levels[:few] = [
                ball(rng.normal(0, radius, len(shape)), radius * rng.uniform(0.5, 2.5))
            ] * few
        elif scenario == "small-marks":
            levels[:few] = [
                9 * ball(rng.normal(0, radius / 3, len(shape)), radius / 4) for _ in range(few)
            ]
            noise *= 2.5
        elif scenario == "cliques":
            offsets = rng.normal(0, radius / 8, 2)
            levels = [distance + offsets[int(n < few)] for n in range(raters)]
        elif scenario == "mixed":
            levels = [(distance + rng.normal(0, noise)) / rng.uniform(0.3, 2) for _ in levels]
        else:
            levels[:few] = [8 * (distance + 1.5 * noise * field(5))] * few
        return [level + noise * field(5) > 0 for level in levels]

    def outline(rater: int) -> Array:
        if scenario == "biased":
            return np.asarray(distance + 3 * field(5) + (-2, 0, 1, 2, 3)[rater % 5] > 0)
        if scenario == "regional":
            return np.asarray(distance + np.where(sector == rater, 0.7, 6) * field(5) > 0)
        if scenario == "speckled":
            return np.asarray((distance + 2 * field(5) > 0) ^ (rng.random(shape) < 0.1))
        if scenario == "careless" and rater >= (raters - 1) // 2:
            return np.asarray((distance + 5 * field(5) + 3 > 0) | (field(4) > 2.2))
        return np.asarray(distance + (3 if scenario == "equal" else 2) * field(5) > 0)

    masks = np.array(
        hard_outlines()
        if scenario in HARD_SCENARIOS
        else [outline(rater) for rater in range(raters)],
        np.uint8,
    )
    lesion = (1 + np.tanh(distance / 3)) / 2
    images = [
        100 + _CONTRASTS[n % 3] * lesion + 6 * field(6) + rng.normal(0, 10, shape)
        for n in range(modalities)
    ]
    return Case(truth, masks, np.array(images, np.float32))
