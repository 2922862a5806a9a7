"""What the models of one binary problem share: their voxels, distances, features and labels."""

import math
from abc import abstractmethod
from typing import ClassVar

import attrs
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from claret import Array, parameter
from claret.runtime import generator, parallel_map
from claret_fusion.features import ImageFeatures
from claret_fusion.fuser import Fuser
from claret_fusion.fusion import Fusion
from claret_fusion.panel import Panel
from claret_fusion.segmenter import Segmenter, class_probabilities
from claret_fusion.votes import UNRATED


@attrs.frozen(eq=False)
class BinaryProblem:
    """Whether voxels belong to a label. The rows are those near a mark, and then far ones."""

    panel: Panel
    near: Array
    """Flat indices into the panel's box."""
    weights: Array
    """How many voxels each row stands for."""
    features: Array
    """(rows, features): standardized, with a last column of ones."""
    reach: float
    number: int | None = None
    """The class to tell from the rest; None for any but the background."""

    def rated(self) -> Array:
        """(raters, rows)."""
        return self._rows(self.panel.codes != UNRATED, True)

    def votes(self) -> Array:
        """(raters, rows): 1 for yes, and 0 for no or no vote."""
        return self._rows(self._yes(), False).astype(float)

    def shares(self) -> Array:
        """Each row's share of yes votes."""
        return np.asarray(self.votes().sum(axis=0) / np.maximum(self.rated().sum(axis=0), 1))

    def distances(self) -> Array:
        """(raters, rows): the distance to the outline, positive inside, clipped to the reach.

        Its unit is the finest spacing, so that the priors mean the same in millimeters and meters.
        """
        steps, yes = np.divide(self.panel.spacing, min(self.panel.spacing)), self._yes()

        def distance_to(mask: Array) -> Array:
            if not mask.any():
                return np.full(mask.shape, self.reach, np.float32)
            distance = ndimage.distance_transform_edt(~mask, steps) - 0.5
            return np.asarray(distance.clip(0, self.reach), np.float32)

        no = ~yes & (self.panel.codes != UNRATED)
        signed = [
            distance_to(out) - distance_to(inside) for inside, out in zip(yes, no, strict=True)
        ]
        return self._rows(np.array(signed), -self.reach).astype(float)

    def _yes(self) -> Array:
        codes = self.panel.codes
        return np.asarray(codes == self.number if self.number else (codes > 0) & (codes != UNRATED))

    def _rows(self, values: Array, far: float) -> Array:
        near = values.reshape(len(values), -1).take(self.near, axis=1)
        return np.pad(near, [(0, 0), (0, len(self.weights) - len(self.near))], constant_values=far)


@attrs.frozen(eq=False)
class BinarySolution:
    """A model's fit to one problem."""

    posterior: Array | None
    """The probability of yes for each row; None if it follows from `models` alone."""
    models: Array | None = None
    """(logistic models to average, features)."""
    bounds: tuple[float, ...] = ()


@attrs.frozen
class BinaryFuser(Fuser):
    """Runs a binary model on a panel with any number of labels."""

    uses_images: ClassVar[bool] = True

    reach: float = parameter(
        8.0, "Distances are clipped here, in finest voxels", minimum=1, maximum=1000
    )
    far_voxels: int = parameter(50_000, "Voxels that stand for those beyond that reach", minimum=1)
    normalize: bool = parameter(True, "Divide each image by its median magnitude")
    iterations: int = parameter(50, "Of the inference", minimum=1)

    @abstractmethod
    def solve(self, problem: BinaryProblem) -> BinarySolution: ...

    def fuse_masks(self, panel: Panel) -> Fusion:
        panel = panel.widened(self.reach * min(panel.spacing))
        near = self._near(panel)
        voxels, weights = np.flatnonzero(near), np.ones(np.count_nonzero(near))
        features = np.ones((len(voxels), 1))
        if self.uses_images:
            rows, weights = self._training_voxels(panel, near)
            raw = ImageFeatures.of(panel.images, panel.spacing, self.normalize).at(rows)
            center, scale = raw.mean(axis=0), np.where(np.ptp(raw, axis=0) > 0, raw.std(axis=0), 1)
            features = np.column_stack([(raw - center) / scale, np.ones(len(raw))])
        labels = range(1, len(panel.classes)) if len(panel.classes) > 2 else ()
        asked = {str(number): number for number in (None, *labels)}
        problem = BinaryProblem(panel, voxels, weights, features, self.reach)
        solutions = list(parallel_map(_solve, asked, (self, problem), "Fitting").values())
        model = None
        if self.uses_images:
            fitted = np.array([solution.models for solution in solutions])
            fitted[..., :-1] /= scale
            fitted[..., -1] -= fitted[..., :-1] @ center
            model = Segmenter(panel.classes, fitted, len(panel.shape), self.normalize)
        if model and solutions[0].posterior is None:
            fusion = model.segment(panel.images, panel.spacing)
        else:
            posteriors = np.array([solution.posterior for solution in solutions])[:, : len(voxels)]
            fusion = Fusion.of_voxels(panel, voxels, class_probabilities(posteriors))
        bounds = tuple(solution.bounds for solution in solutions if solution.bounds)
        return attrs.evolve(fusion, model=model, bounds=bounds)

    def _near(self, panel: Panel) -> Array:
        """Within reach of a mark along each axis; the whole box if there is no mark."""
        marked = panel.codes.any(axis=0)
        sides = [2 * math.ceil(self.reach * min(panel.spacing) / s) + 1 for s in panel.spacing]
        return np.asarray(ndimage.maximum_filter(marked, sides) if marked.any() else ~marked)

    def _training_voxels(self, panel: Panel, near: Array) -> tuple[Array, Array]:
        """All near voxels and a sample of the far ones, with how many each stands for."""
        whole = np.zeros(panel.shape, bool)
        whole[panel.box] = near
        inner, far = np.flatnonzero(whole), np.flatnonzero(~whole)
        sample = generator("far").choice(far, min(len(far), self.far_voxels), replace=False)
        weights = np.repeat([1, len(far) / max(len(sample), 1)], [len(inner), len(sample)])
        return np.concatenate([inner, sample]), weights


def _solve(
    number: int | None, shared: tuple[BinaryFuser, BinaryProblem], rng: Generator
) -> BinarySolution:
    fuser, problem = shared
    return fuser.solve(attrs.evolve(problem, number=number))
