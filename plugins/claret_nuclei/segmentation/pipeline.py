"""Segmenting whole images, block by block."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, InputError
from claret.runtime import parallel_map, parallel_stream
from claret_nuclei.measure.objects import Nuclei
from claret_nuclei.scribbles.model import Model, uncertainty_of
from claret_nuclei.segmentation import grid, methods
from claret_nuclei.segmentation.quality import quality_warnings
from claret_nuclei.segmentation.result import Segmentation
from claret_nuclei.segmentation.sample import check_radius
from claret_nuclei.stack import ImageScene

METHODS = ("default", "network", "threshold", "paper")
_SMALL_VOXELS = 12_000_000
_NETWORK_BLOCK_VOXELS = {2: 2**21, 3: 6_000_000}
"""The network holds more for each voxel than the other methods do."""


def segment(
    image: Array | ImageScene,
    spacing: Sequence[float] | None = None,
    *,
    method: str = "default",
    model: Model | None = None,
    threshold: float = 0.5,
    radius: float | None = None,
    dark: bool | None = None,
    block_voxels: int | None = None,
) -> Segmentation:
    """Find and measure the nuclei of a 2D or 3D image.

    Args:
        image: An array along [z,] y, x, a color picture along y, x, RGB, or a file's scene.
        spacing: An array's voxel size along [z,] y, x.
        method: "default", "network", "threshold" or "paper". The default is the network, but
            for a large volume in which the much quicker threshold finds the same nuclei.
        model: What `train` learned from scribbles, in place of a method.
        threshold: On the model's probability.
        radius: The typical one in the spacing's unit. It is found if not given.
        dark: Whether the nuclei are darker than their surroundings. The network finds that out
            if it is not given, and a model knows it.
        block_voxels: The most voxels that a core works on at once, after binning.

    Returns:
        The nuclei, numbered from 1 in the order of their centers.
    """
    scene = ImageScene.of(image, spacing)
    ndim, name = len(scene.shape), "scribbles" if model else method.replace("default", "network")
    if method not in METHODS or (model and method != "default"):
        raise InputError(f"the method is one of {', '.join(METHODS)}, and a model needs none")
    if model and model.dimensions != ndim:
        raise InputError(f"{scene.stack.name}: the model is for {model.dimensions}D images")
    check_radius(scene, radius)
    if model:
        chosen = methods.by_scribbles(scene, model, threshold, radius)
    elif name == "network":
        chosen = methods.automatic(scene, dark, radius, quick=method == "default")
    else:
        dark = scene.stack.stained if dark is None else dark
        chosen = methods.classical(scene, dark, radius, paper=method == "paper")
    if chosen is None:
        none = Nuclei.none(ndim, scene.stack.channels)
        return Segmentation(scene, none, None, name, quality_warnings(scene, none, None))
    found = _in_blocks(scene, chosen, block_voxels)
    if name == "network" and not radius:  # the working radius rests on a few slices or a sample
        return attrs.evolve(found, radius=found.nuclei.median_radius(ndim))
    return found


def segment_series(scenes: Sequence[ImageScene], **options: Any) -> Iterator[Segmentation]:
    """`segment` for many images or frames. Small ones run side by side, large ones in turn.

    Args:
        scenes: The images, as `open_stack(path).scenes` gives them.
        options: The keywords of `segment`.

    Yields:
        A result for each scene, in their order.
    """
    for result in results_or_errors(scenes, options):
        if isinstance(result, InputError):
            raise result
        yield result


def results_or_errors(
    scenes: Sequence[ImageScene], options: dict[str, Any]
) -> Iterator[Segmentation | InputError]:
    """`segment_series`, with an error in the place of each scene that cannot be read."""
    if len(scenes) < 2 or max(np.prod(scene.shape) for scene in scenes) > _SMALL_VOXELS:
        results: Any = ((key, _whole(scene, options)) for key, scene in enumerate(scenes))
    else:
        results = parallel_stream(_whole, dict(enumerate(scenes)), options, "Segmenting")
    for key, found in results:
        yield InputError(found) if isinstance(found, str) else Segmentation(scenes[key], *found)


def _whole(scene: ImageScene, options: dict[str, Any], _: object = None) -> tuple[Any, ...] | str:
    """Without the scene, of which a cluster or a resumed run would give back a copy."""
    try:
        found = segment(scene.unread(), **options)
    except InputError as error:
        return str(error)
    return attrs.astuple(found, recurse=False)[1:]


def _in_blocks(scene: ImageScene, method: methods.Method, most: int | None) -> Segmentation:
    ndim = len(scene.shape)
    detector = method.detector if isinstance(method, methods.ByNetwork) else None
    most = most or (_NETWORK_BLOCK_VOXELS[ndim] if detector else None)
    blocks = dict(enumerate(grid.blocks(scene.shape, scene.spacing, method.radius, most)))
    found = parallel_map(_in_block, blocks, (scene, method), "Segmenting blocks")
    uncertainties = [
        ([(part.start, part.stop) for part in blocks[key].core], uncertainty)
        for key, (_, uncertainty) in found.items()
        if uncertainty is not None
    ]
    nuclei = Nuclei.join([nuclei for nuclei, _ in found.values()], ndim).renumbered()
    radius = method.radius if len(nuclei) or uncertainties else None
    warnings = quality_warnings(scene, nuclei, detector)
    return Segmentation(scene, nuclei, radius, method.name, warnings, uncertainties)


def _in_block(
    block: grid.Tile, shared: tuple[ImageScene, methods.Method], rng: Generator
) -> tuple[Nuclei, Array | None]:
    """The nuclei that are centered in the block's core, and a model's uncertainty there."""
    scene, method = shared
    values, factors = scene.read(block.box), grid.binning(scene.spacing, method.radius)
    found, channels = method.label(scene, block.box, values), scene.read_channels(block.box)
    nuclei = Nuclei.in_block(found.labels, factors, values, scene.spacing, block, channels)
    if found.confidences is not None:
        nuclei = attrs.evolve(nuclei, confidences=found.confidences[nuclei.labels - 1])
    if found.probability is None:
        return nuclei, None
    core = tuple(
        slice(p.start // n, -(-p.stop // n)) for p, n in zip(block.inner, factors, strict=True)
    )
    return nuclei, uncertainty_of(found.probability[core])
