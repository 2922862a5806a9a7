"""Segmenting whole images, block by block."""

from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, InputError
from claret.runtime import parallel_map, parallel_stream
from claret_nuclei.measure.objects import Nuclei
from claret_nuclei.measure.shape import columns
from claret_nuclei.scribbles.model import Model
from claret_nuclei.segmentation import grid
from claret_nuclei.segmentation.contrast import Appearance
from claret_nuclei.segmentation.filtering import sifted
from claret_nuclei.segmentation.outlines import outline, with_missed
from claret_nuclei.segmentation.paper import SeedForest
from claret_nuclei.segmentation.splitting import split
from claret_nuclei.segmentation.view import View, appearance, sample_box
from claret_nuclei.stack import Scene

METHODS = ("default", "paper")
_SMALL_VOXELS = 12_000_000


@attrs.frozen(eq=False)
class Segmentation:
    """The nuclei of one image. Nucleus i has the label i + 1."""

    scene: Scene
    nuclei: Nuclei
    radius: float | None = None
    """The typical one, in the spacing's unit; None if nothing stands out from the noise."""
    doubts: Sequence[tuple[list[tuple[int, int]], Array]] = ()
    """Each block's starts and stops, and a model's uncertainty there on the working grid."""

    def labels(self, rows: slice = slice(None)) -> Array:
        """The label image, or a range of it along the first axis."""
        start, stop, _ = rows.indices(self.scene.shape[0])
        labels: Array = np.zeros((stop - start, *self.scene.shape[1:]), self.dtype)
        self.nuclei.paint(labels, start)
        return labels

    def uncertainty(self, rows: slice = slice(None)) -> Array:
        """From 0 where the model is sure to 255 where it cannot tell: the place to label next."""
        start, stop, _ = rows.indices(self.scene.shape[0])
        image = np.zeros((stop - start, *self.scene.shape[1:]), np.uint8)
        for ((top, bottom), *others), doubt in self.doubts:
            factors = grid.binning(self.scene.spacing, self.radius or 0)
            low, high = max(top, start), min(bottom, stop)
            if low < high:
                ranges = [np.arange(low, high) - top, *(np.arange(b - a) for a, b in others)]
                index = np.ix_(*(each // n for each, n in zip(ranges, factors, strict=True)))
                image[low - start : high - start, *starmap(slice, others)] = doubt[index]
        return image

    @property
    def dtype(self) -> type:
        return np.uint16 if len(self.nuclei) < 2**16 else np.uint32

    def objects(self) -> dict[str, Array]:
        """The columns of a table with a row per nucleus."""
        names = columns(len(self.scene.shape))
        values = self.nuclei.measures
        table = {"label": np.arange(1, len(values) + 1), **dict(zip(names, values.T, strict=True))}
        return {n: v.astype(int) if n.startswith("box") else v for n, v in table.items()}


@attrs.frozen(eq=False)
class _Plan:
    """What all blocks of an image share."""

    scene: Scene
    looks: Appearance
    dark: bool
    forest: SeedForest | None
    model: Model | None
    threshold: float


def segment(
    image: Array | Scene,
    spacing: Sequence[float] | None = None,
    *,
    method: str = "default",
    model: Model | None = None,
    threshold: float = 0.5,
    radius: float | None = None,
    dark: bool = False,
    block_voxels: int | None = None,
) -> Segmentation:
    """Find the nuclei of a 2D or 3D image, by a `method` or with a `model` and its `threshold`.

    `radius` is in the spacing's unit, and is found if not given. `dark` is for nuclei that are
    darker than their surroundings; a model knows that itself.
    """
    scene, dark = Scene.of(image, spacing), model.dark if model else dark
    if method not in METHODS or (model and method != "default"):
        raise InputError(f"the method is one of {', '.join(METHODS)}, and a model needs none")
    if model and model.dimensions != len(scene.shape):
        raise InputError(f"{scene.stack.name}: the model is for {model.dimensions}D images")
    if not (looks := appearance(scene, dark, radius)):
        return Segmentation(scene, Nuclei.none(len(scene.shape)))
    forest = None
    if method == "paper":
        forest = SeedForest.fit(View.of(scene.read(sample_box(scene)), scene.spacing, looks, dark))
        if forest is None:
            return Segmentation(scene, Nuclei.none(len(scene.shape)), looks.radius)
    plan = _Plan(scene, looks, dark, forest, model, threshold)
    blocks = dict(enumerate(grid.blocks(scene.shape, scene.spacing, looks.radius, block_voxels)))
    found = parallel_map(_in_block, blocks, plan, "Segmenting blocks")
    doubts = [
        ([(part.start, part.stop) for part in blocks[key].core], doubt)
        for key, (_, doubt) in found.items()
        if doubt is not None
    ]
    nuclei = Nuclei.join([nuclei for nuclei, _ in found.values()], len(scene.shape))
    return Segmentation(scene, nuclei, looks.radius, doubts)


def segment_series(scenes: Sequence[Scene], **options: Any) -> Iterator[Segmentation]:
    """`segment` for many images or frames. Small ones run side by side, large ones in turn."""
    if len(scenes) == 1 or max(np.prod(scene.shape) for scene in scenes) > _SMALL_VOXELS:
        return (segment(scene, **options) for scene in scenes)
    results = parallel_stream(_whole, dict(enumerate(scenes)), options, "Segmenting")
    return (Segmentation(scenes[key], *found) for key, found in results)


def _whole(scene: Scene, options: dict[str, Any], rng: Generator) -> tuple[Any, ...]:
    """Without the scene, of which a cluster or a resumed run would give back a copy."""
    found = segment(scene, **options)
    return found.nuclei, found.radius, found.doubts


def _in_block(block: grid.Tile, plan: _Plan, rng: Generator) -> tuple[Nuclei, Array | None]:
    """The nuclei that are centered in the block's core, and a model's uncertainty there."""
    values, spacing = plan.scene.read(block.box), plan.scene.spacing
    view = View.of(values, spacing, plan.looks, plan.dark)
    factors = grid.binning(spacing, plan.looks.radius)
    probability = plan.model.probability(view) if plan.model else None
    nuclei = Nuclei.in_block(_labels(view, plan, probability), factors, values, spacing, block)
    if probability is None:
        return nuclei, None
    core = tuple(
        slice(p.start // n, -(-p.stop // n)) for p, n in zip(block.inner, factors, strict=True)
    )
    return nuclei, np.rint(255 * (1 - np.abs(2 * probability[core] - 1))).astype(np.uint8)


def _labels(view: View, plan: _Plan, probability: Array | None) -> Array:
    seen, setting = view.contrast, (view.spacing, view.looks.radius)
    if plan.forest:
        labels = split(plan.forest.foreground(view), seen.signal, *setting)
        return sifted(labels, seen, view.spacing, view.looks)
    if plan.model is None or probability is None:
        return outline(seen, view.spacing, view.looks)
    accepted = probability > plan.threshold
    found = split(accepted, probability, *setting)
    if not plan.model.trims:
        return found
    return with_missed(outline(seen, view.spacing, view.looks, accepted), found, *setting)
