"""The work of one command: each file's frames are segmented or measured, limited and compared."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import InputError
from claret.runtime import check_abort
from claret_nuclei.batch.listing import Listing
from claret_nuclei.io import open_labels
from claret_nuclei.measure.evaluation import Evaluation, evaluate
from claret_nuclei.segmentation.given_labels import measure_labels
from claret_nuclei.segmentation.pipeline import results_or_errors
from claret_nuclei.segmentation.result import Segmentation
from claret_nuclei.stack import ImageScene, Stack


@attrs.frozen(eq=False)
class FrameResult:
    """One frame of one image, with its place in the tables."""

    image: str
    t: int
    found: Segmentation
    left_out: int
    """How many nuclei the limits of size and place removed."""
    evaluation: Evaluation | None

    @property
    def title(self) -> str:
        scene = self.found.scene
        return f"{self.image}, frame {scene.t}" if scene.stack.length("t") > 1 else self.image

    def row(self) -> dict[str, Any]:
        """For `images.csv`."""
        objects, time_s = self.found.objects(), self.found.scene.time_s
        count = len(self.found.nuclei)
        return {
            "image": self.image,
            "t": self.t,
            **({} if time_s is None else {"time_s": time_s}),
            "nuclei": count,
            "radius": self.found.radius,
            "median_size": float(np.median(objects["volume"])) if count else None,
            "median_intensity": float(np.median(objects["intensity_mean"])) if count else None,
            "left_out": self.left_out,
            "method": self.found.method,
        }


class Batch:
    """The listed images, opened. A bad file is set aside, unless it was named as a frame."""

    def __init__(self, listing: Listing, open_file: Callable[[Path], Stack]) -> None:
        self.listing = listing
        self.stacks: dict[str, Stack] = {}
        self.skipped: dict[str, str] = {}
        """The reason, by the image's name."""
        for name in listing.in_order:
            check_abort()
            with self._skipping(name):
                self.stacks[name] = open_file(listing.paths[name])

    def labels_of(self, paths: Mapping[str, Path]) -> dict[ImageScene, ImageScene]:
        """For each frame that has one, its label image."""
        pairs: dict[ImageScene, ImageScene] = {}
        for name in [name for name in paths if name in self.stacks]:
            with self._skipping(name):
                stack = self.stacks[name]
                pairs |= dict(zip(stack.scenes, open_labels(paths[name], stack), strict=False))
        return pairs

    def segmented(self, options: dict[str, Any]) -> dict[str, list[Segmentation]]:
        scenes = [scene for stack in self.stacks.values() for scene in stack.scenes]
        results, found = results_or_errors(scenes, options), {}
        for name, stack in list(self.stacks.items()):
            frames = list(islice(results, stack.length("t")))
            with self._skipping(name):
                found[name] = [_unless_error(each) for each in frames]
        next(results, None)  # ends the stream, and its progress bar
        return found

    def measured(self, masks: Mapping[ImageScene, ImageScene]) -> dict[str, list[Segmentation]]:
        found = {}
        for name, stack in list(self.stacks.items()):
            with self._skipping(name):
                found[name] = [_measured(scene, masks) for scene in stack.scenes]
        return found

    def frames(
        self,
        found: Mapping[str, Sequence[Segmentation]],
        limits: Mapping[str, Any],
        truths: Mapping[ImageScene, ImageScene],
    ) -> list[FrameResult]:
        """In a movie, a file that was skipped leaves a gap of one frame."""
        frames: list[FrameResult] = []
        start = 0
        for name in self.listing.in_order:
            with self._skipping(name):
                frames += [
                    _frame(name, start, each, limits, truths) for each in found.get(name, ())
                ]
            start += 0 if self.listing.independent else len(found.get(name, ())) or 1
        return frames

    @contextmanager
    def _skipping(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not self.listing.independent and name not in self.listing.in_folder:
                raise
            self.stacks.pop(name, None)
            self.skipped[name] = str(error)
            if len(self.skipped) == len(self.listing.paths):
                first = next(iter(self.skipped.values()))
                others = f". None of the {len(self.skipped)} images could be used"
                raise InputError(first + others if len(self.skipped) > 1 else first) from error


def _unless_error(result: Segmentation | InputError) -> Segmentation:
    if isinstance(result, InputError):
        raise result
    return result


def _measured(scene: ImageScene, masks: Mapping[ImageScene, ImageScene]) -> Segmentation:
    check_abort()
    if scene not in masks:
        what = f"its frame {scene.t}" if scene.t else "it"
        raise InputError(f"{scene.stack.name}: --labels has no label image for {what}")
    return attrs.evolve(measure_labels(scene.unread(), masks[scene].unread()), scene=scene)


def _frame(
    name: str,
    start: int,
    found: Segmentation,
    limits: Mapping[str, Any],
    truths: Mapping[ImageScene, ImageScene],
) -> FrameResult:
    """The limits apply to the truth too, or the nuclei that they remove would count as missed."""
    scene, kept, evaluation = found.scene, found.limited(**limits), None
    if truth := truths.get(scene):
        true = truth.unread()
        expected = measure_labels(true, true).limited(**limits).labels() if limits else true.read()
        evaluation = evaluate(kept.labels(), expected, scene.spacing)
    return FrameResult(
        name, start + scene.t, kept, len(found.nuclei) - len(kept.nuclei), evaluation
    )
