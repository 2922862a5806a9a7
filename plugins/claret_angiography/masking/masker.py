"""The default mask: the built-in network, or any classifier trained on top of it."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import attrs
import numpy as np

import claret
from claret import Array, Classifier, InputError, TrainedClassifier
from claret.runtime import generator, parallel_each
from claret_angiography.flow import Frame
from claret_angiography.masking.features import LOCAL, CandidatePixels, box_mean
from claret_angiography.masking.labels import Agreement, LabeledFrame
from claret_angiography.masking.levels import LEVELS, level_centers, nearest_level
from claret_angiography.masking.network import Network, built_in
from claret_angiography.masking.pooling import cut_factor, pool

DEFAULT_CLASSIFIER = "logistic-regression"
_MOST_ROWS = 8000
_RULED_OUT = -5.5
"""Log odds."""
_HINT = 0.04
"""A probability, about a sixth of the lowest cut."""
_CUTS = np.geomspace(0.55, 0.08, 20)
_TARGETS = {
    "sensitivity": (0.9405, 0.938, 0.8616, 0.8505),
    "specificity": (0.9791, 0.989, 0.9875, 0.9908),
    "dice": (0.75, 0.75, 0.75, 0.75),
}
"""By noise level: the paper's table 1, and a good overlap."""


@attrs.frozen(eq=False)
class Masker:
    """Finds blood in a frame. ``Masker()`` needs no labels.

    Attributes:
        trained: The classifier that learned from labels, if there is one.
        cut: The probability above which a pixel is blood.
    """

    corrects_phase: ClassVar[bool] = True

    network: Network = attrs.field(factory=built_in)
    """Saved with the classifier, which depends on it."""
    trained: TrainedClassifier | None = None
    cut: float = 0.43

    @classmethod
    def fit(cls, examples: Sequence[LabeledFrame], classifier: Classifier) -> "Masker":
        """Train `classifier` on the labeled candidates, tuning it on frames that are held out."""
        untrained = cls()

        def labeled(number: int) -> tuple[Array, Array, Array]:
            pixels, rows = untrained._rows(CandidatePixels.of(examples[number].frame))
            known = (labels := examples[number].labels.ravel()[pixels]) > 0
            return rows[known], labels[known], np.full(known.sum(), number)

        parts = parallel_each(labeled, range(len(examples)))
        features, labels, frames = (np.concatenate(part) for part in zip(*parts, strict=True))
        if np.unique(labels).size < 2:
            raise InputError(
                "the labels need both vessels and background among the pixels that show flow. "
                "Label some vessels with 2, and the tails and noise around them with 1"
            )
        kept = generator("rows").permutation(len(labels))[:_MOST_ROWS]
        samples = claret.Samples.of(features[kept], labels[kept], frames[kept])
        masker = attrs.evolve(untrained, trained=claret.fit_classifier(classifier, samples).trained)
        return attrs.evolve(masker, cut=masker._best_cut(examples))

    def evidence(self, frame: Frame) -> Array:
        """(z, x): the probability of blood, averaged with that of its 3 × 3 pixels."""
        found, image = CandidatePixels.of(frame), np.zeros(frame.flow.size, np.float32)
        if self.trained is None:
            self._fill_coarse_to_fine(found, image)
        else:
            pixels, rows = self._rows(found)
            image[pixels] = self.trained.probabilities(rows)[:, 1] if len(rows) else 0
        chances = image.reshape(frame.flow.shape)
        return np.asarray(0.5 * (chances + box_mean(chances, 1)))

    def decide(self, evidence: Array, neighbors: Iterable[Array]) -> Array:
        """The mask, from the `evidence` of a frame and of the positions around it."""
        return self._pooled(evidence, neighbors) > self.cut

    def mask(self, frame: Frame, neighbors: Iterable[Frame] = ()) -> Array:
        """(z, x): true in vessels."""
        return self.decide(self.evidence(frame), map(self.evidence, neighbors))

    def _fill_coarse_to_fine(self, found: CandidatePixels, image: Array) -> None:
        """Judge every other row and column, and the pixels between only near a hint of blood."""
        on_lattice, width = (found.rows | found.columns) & 1 == 0, found.frame.flow.shape[1]
        first = found.take(np.flatnonzero(on_lattice))
        features = first.features()
        image[first.pixels] = chances = self.network.probabilities(features)
        hints, near = first.pixels[chances > _HINT], np.zeros(image.size + width + 1, bool)
        for offset in (1, width - 1, width, width + 1):
            near[hints + offset] = near[hints - offset] = True
        second = found.take(np.flatnonzero(near[found.pixels] & ~on_lattice))
        image[second.pixels] = self.network.probabilities(second.features(like=features))

    def _pooled(self, evidence: Array, neighbors: Iterable[Array]) -> Array:
        """With labels the cut follows the noise less, to keep quiet frames' sensitivity."""
        chances = pool(evidence, neighbors)
        return np.asarray(chances / cut_factor(chances) ** (0.25 if self.trained else 1))

    def _rows(self, found: CandidatePixels) -> tuple[Array, Array]:
        """The pixels that the network does not rule out, and the classifier's input for them.

        What describes whole frames is left out: a few frames cannot teach its meaning.
        """
        outputs = self.network.outputs(features := found.features())
        kept = np.flatnonzero(outputs[0] > _RULED_OUT)
        return found.pixels[kept], np.concatenate([outputs[:, kept], features[:LOCAL, kept]]).T

    def _best_cut(self, examples: Sequence[LabeledFrame]) -> float:
        """The cut that leaves the widest margin to the targets at all noise levels."""
        peaks = np.array([each.peak for each in examples])
        counts = np.full((LEVELS, len(_CUTS)), Agreement())

        def by_cut(each: LabeledFrame) -> list[Agreement]:
            chances = self._pooled(self.evidence(each.frame), map(self.evidence, each.neighbors))
            return [each.agreement(chances > cut) for cut in _CUTS]

        levels = nearest_level(peaks, level_centers(peaks))
        for level, found in zip(levels, parallel_each(by_cut, examples), strict=True):
            counts[level] += found
        errors = [
            [(1 - each.rates()[name]) / (1 - targets[level]) for each in counts[level]]
            for name, targets in _TARGETS.items()
            for level in range(LEVELS)
        ]
        return float(_CUTS[np.nansum(np.power(errors, 3), axis=0).argmin()])
