"""The ways to find nuclei. Each is set up once for an image, and then labels any of its blocks."""

import math

import attrs
import numpy as np

from claret import Array
from claret_nuclei.measure.evaluation import evaluate
from claret_nuclei.network.detector import Detector
from claret_nuclei.network.flows import sides_touched
from claret_nuclei.scribbles.examples import set_up
from claret_nuclei.scribbles.model import Model
from claret_nuclei.segmentation import grid
from claret_nuclei.segmentation.contrast import Appearance
from claret_nuclei.segmentation.filtering import accepted_segments, filtered
from claret_nuclei.segmentation.outlines import outline, with_missed
from claret_nuclei.segmentation.paper import SeedForest
from claret_nuclei.segmentation.sample import sample_box
from claret_nuclei.segmentation.splitting import split
from claret_nuclei.segmentation.view import View, appearance
from claret_nuclei.stack import ImageScene

_SLOW_VOXELS = 2**21
"""On the working grid. The network needs more than about five core-seconds for a larger volume."""
_TRIAL_VOXELS = 2**19
_TRIAL_NUCLEI, _TRIAL_AGREEMENT = 10, 0.9
"""The threshold stands in for the network if they agree this well, on at least this many nuclei."""


@attrs.frozen(eq=False)
class BlockLabels:
    """A block's nuclei, on the working grid of `grid.binning`."""

    labels: Array
    confidences: Array | None = None
    """The network's, from label 1 on."""
    probability: Array | None = None
    """A model's, for each voxel."""


@attrs.frozen
class ByNetwork:
    detector: Detector
    name = "network"

    @property
    def radius(self) -> float:
        return self.detector.radius

    def label(self, scene: ImageScene, box: grid.Box, values: Array) -> BlockLabels:
        found = self.detector.find(scene, box, values)
        return BlockLabels(found.labels, found.confidences)


@attrs.frozen(eq=False)
class ByThreshold:
    looks: Appearance
    dark: bool
    name = "threshold"

    @property
    def radius(self) -> float:
        return self.looks.radius

    def label(self, scene: ImageScene, box: grid.Box, values: Array) -> BlockLabels:
        view = View.of(values, scene.spacing, self.looks, self.dark)
        return BlockLabels(outline(view.contrast, view.spacing, self.looks))


@attrs.frozen(eq=False)
class ByPaper(ByThreshold):
    forest: SeedForest
    name = "paper"

    def label(self, scene: ImageScene, box: grid.Box, values: Array) -> BlockLabels:
        view = View.of(values, scene.spacing, self.looks, self.dark)
        seen = view.contrast
        labels = split(self.forest.foreground(view), seen.signal, view.spacing, self.radius)
        return BlockLabels(filtered(labels, seen, view.spacing, self.looks))


@attrs.frozen(eq=False)
class ByScribbles(ByThreshold):
    model: Model
    threshold: float
    detector: Detector | None
    name = "scribbles"

    def label(self, scene: ImageScene, box: grid.Box, values: Array) -> BlockLabels:
        view = View.of(values, scene.spacing, self.looks, self.dark)
        probability, setting = self.model.probability(view), (view.spacing, self.radius)
        accepted = probability > self.threshold
        labels = split(accepted, probability, *setting)
        if self.detector:
            found = self.detector.find(scene, box, values)
            outlines = found.only(accepted_segments(found.labels, accepted)[1:]).labels
            labels = with_missed(outlines, labels, *setting)
        elif self.model.trims:
            outlines = outline(view.contrast, view.spacing, self.looks, accepted)
            labels = with_missed(outlines, labels, *setting)
        return BlockLabels(labels, probability=probability)


Method = ByNetwork | ByThreshold
"""Its `label` takes the scene, a box, and the scene's values in that box."""


def automatic(
    scene: ImageScene, dark: bool | None, radius: float | None, quick: bool
) -> Method | None:
    """The network. With `quick`, a large volume gets the threshold if that finds the same."""
    sample = sample_box(scene)
    if not (detector := Detector.of(scene, sample, dark, radius)):
        return None
    network = ByNetwork(detector)
    bin_voxels = math.prod(grid.binning(scene.spacing, network.radius))
    if not quick or len(sample) == 2 or math.prod(scene.shape) <= _SLOW_VOXELS * bin_voxels:
        return network
    part, dark = ImageScene.of(scene.read(sample), scene.spacing), detector.shown.light.dark
    if scene.stack.stained or not (looks := appearance(part, dark, network.radius)):
        return network
    methods = network, ByThreshold(looks, dark)
    box = sample_box(part, _TRIAL_VOXELS * bin_voxels)
    slow, fast = (each.label(part, box, part.read(box)).labels for each in methods)
    one_way, other_way = evaluate(fast, _uncut(slow)), evaluate(slow, _uncut(fast))
    agree = min(one_way.recall_iou50, other_way.recall_iou50) >= _TRIAL_AGREEMENT
    return methods[1] if agree and one_way.true_nuclei >= _TRIAL_NUCLEI else network


def _uncut(labels: Array) -> Array:
    """Without the nuclei that the trial's box cuts along y or x."""
    return np.where(sides_touched(labels)[labels] > 0, 0, labels)


def classical(scene: ImageScene, dark: bool, radius: float | None, paper: bool) -> Method | None:
    """The threshold, or the thesis's method."""
    if not (looks := appearance(scene, dark, radius)):
        return None
    if not paper:
        return ByThreshold(looks, dark)
    forest = SeedForest.fit(View.of(scene.read(sample_box(scene)), scene.spacing, looks, dark))
    return ByPaper(looks, dark, forest) if forest else None


def by_scribbles(
    scene: ImageScene, model: Model, threshold: float, radius: float | None
) -> Method | None:
    looks, detector = set_up(scene, model.dark, radius, model.uses_network)
    return ByScribbles(looks, model.dark, model, threshold, detector) if looks else None
