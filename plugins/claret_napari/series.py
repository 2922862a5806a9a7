"""The frames that one layer shows: an image, a movie, or the images of a plate."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from claret_nuclei import ImageScene, Segmentation, Stack

Key = tuple[int, ...]
"""A frame's position on the sliders that come before those of space."""


@attrs.frozen(eq=False)
class ImageSeries:
    """Frames of one voxel size. Some may be missing, and they may differ in shape."""

    scenes: Mapping[Key, ImageScene]
    names: Mapping[Key, str]
    """The name of each frame's image."""
    sliders: Mapping[str, int]
    """The lengths of the axes "image" and "t", as far as they are needed."""

    @classmethod
    def of(cls, stacks: Mapping[str, Stack], starts: Sequence[int] = ()) -> "ImageSeries":
        """`starts` has each stack's first `t`. Stacks that share one are independent images."""
        starts = starts or [0] * len(stacks)
        independent = len(set(starts)) < len(starts)
        frames = {
            (n if independent else 0, start + scene.t): (name, scene)
            for n, ((name, stack), start) in enumerate(zip(stacks.items(), starts, strict=True))
            for scene in stack.scenes
        }
        lengths = (np.max(list(frames), axis=0) + 1).tolist()
        used = [axis for axis in (0, 1) if lengths[axis] > 1]
        keys = {place: tuple(place[axis] for axis in used) for place in frames}
        return cls(
            {keys[place]: scene for place, (_, scene) in frames.items()},
            {keys[place]: name for place, (name, _) in frames.items()},
            {("image", "t")[axis]: lengths[axis] for axis in used},
        )

    @property
    def stack(self) -> Stack:
        """That of the first frame."""
        return next(iter(self.scenes.values())).stack

    @property
    def shape(self) -> tuple[int, ...]:
        """The layer's: the sliders, then room for the largest frame."""
        largest = np.max([scene.shape for scene in self.scenes.values()], axis=0)
        return (*self.sliders.values(), *largest.tolist())

    def placement(self) -> dict[str, Any]:
        """The keywords that put a layer on these voxels."""
        return placement(list(self.sliders), self.stack.spacing, self.stack.image.unit)

    def changed(self, change: Callable[[Stack], Stack]) -> "ImageSeries":
        """The same frames of other stacks."""
        stacks = {stack: change(stack) for stack in {each.stack for each in self.scenes.values()}}
        scenes = {key: ImageScene(stacks[each.stack], each.t) for key, each in self.scenes.items()}
        return attrs.evolve(self, scenes=scenes)

    def with_spacing(self, spacing: Sequence[float]) -> "ImageSeries":
        """With another voxel size along [z,] y, x. An empty one changes nothing."""
        if not len(spacing) or tuple(spacing) == self.stack.spacing:
            return self
        return self.changed(lambda s: attrs.evolve(s, image=s.image.with_spacing(spacing)))

    def by_image(self, found: Iterable[Segmentation]) -> dict[str, dict[int, Segmentation]]:
        """A result for each frame, as `claret_nuclei.write_folder` takes them."""
        images: dict[str, dict[int, Segmentation]] = {}
        for key, each in zip(self.scenes, found, strict=True):
            images.setdefault(self.names[key], {})[key[-1] if "t" in self.sliders else 0] = each
        return images


def placement(sliders: Sequence[str], spacing: Sequence[float], unit: str) -> dict[str, Any]:
    """A layer's scale, units and axis names."""
    return {
        "scale": (1.0,) * len(sliders) + tuple(spacing),
        "units": ("pixel",) * len(sliders) + (unit or "pixel",) * len(spacing),
        "axis_labels": (*sliders, *"zyx"[-len(spacing) :]),
    }
