"""The mask of Reif et al. (2014): four features, and one naive Bayes classifier per noise level."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import attrs
import numpy as np

import claret
from claret import Array, InputError
from claret.runtime import generator, kernel
from claret_angiography.flow import Frame
from claret_angiography.masking.labels import LabeledFrame
from claret_angiography.masking.levels import (
    histogram_peak,
    level_centers,
    nearest_level,
    structure_threshold,
)


@attrs.frozen(eq=False)
class PaperMasker:
    """Two Gaussians per feature and level, for background and vessel.

    Attributes:
        means: (levels, classes, features).
        log_priors: (levels, classes).
    """

    corrects_phase: ClassVar[bool] = False

    centers: Array
    """Each level's histogram peak."""
    means: Array
    variances: Array
    """(levels, classes, features), as are the means."""
    log_priors: Array

    @classmethod
    def fit(cls, examples: Sequence[LabeledFrame]) -> "PaperMasker":
        """Learn from the labeled pixels whose structure is 10 dB above the noise."""
        usable = [each for each in examples if np.unique(_labeled_rows(each)[1]).size == 2]
        if not usable:
            raise InputError("no frame has both vessel and background labels 10 dB above the noise")
        peaks = np.array([each.peak for each in usable])
        centers, bayes = level_centers(peaks), claret.create("classifier", "naive-bayes")
        levels, models = nearest_level(peaks, centers), []
        for level in np.unique(levels):
            rows = [_labeled_rows(usable[n]) for n in np.flatnonzero(levels == level)]
            features, labels = (np.concatenate(part) for part in zip(*rows, strict=True))
            models.append(bayes.fit(claret.Samples.of(features, labels), generator()))
        return cls(
            centers[np.unique(levels)],
            np.array([model.means for model in models]),
            np.array([model.variances for model in models]),
            np.array([model.log_priors for model in models]),
        )

    def decide(self, evidence: Array, neighbors: Iterable[Array]) -> Array:
        """The paper judges each frame alone."""
        return evidence

    def mask(self, frame: Frame, neighbors: Iterable[Frame] = ()) -> Array:
        """(z, x): true in vessels."""
        return self.evidence(frame)

    def evidence(self, frame: Frame) -> Array:
        """True where the frame's level finds P(vessel | X) > P(background | X) (eq. 4)."""
        threshold = structure_threshold(frame)
        level = nearest_level(histogram_peak(frame, threshold), self.centers)
        variances = self.variances[level]
        spreads = np.log(np.nan_to_num(variances, posinf=1)).sum(axis=1)
        background, vessel = 2 * self.log_priors[level] - spreads
        gaussians = np.array([self.means[level], [[1], [-1]] / variances], np.float32)
        return _mask(frame.flow, frame.structure, threshold, gaussians, vessel - background)


@kernel
def paper_features(flow: Array, structure: Array) -> Array:
    """(z, 4, x): 5 × 5 mean and deviation of flow, mean of structure, and ∂flow/∂z."""
    features = np.empty((flow.shape[0], 4, flow.shape[1]), np.float32)
    sums = np.empty((3, flow.shape[1] + 4), np.float32)
    for z in range(len(flow)):
        _row_features(flow, structure, z, sums, features[z])
    return features


def _labeled_rows(example: LabeledFrame) -> tuple[Array, Array]:
    frame = example.frame
    used = example.known & (frame.structure > structure_threshold(frame))
    return paper_features(frame.flow, frame.structure).swapaxes(1, 2)[used], example.vessel[used]


@kernel(fastmath={"contract", "reassoc"})
def _row_features(flow: Array, structure: Array, z: int, sums: Array, out: Array) -> None:
    """Edges are repeated. `sums` is scratch for the sums down five rows."""
    last, width = len(flow) - 1, flow.shape[1]
    flows, squares, structures = sums[0, 2:], sums[1, 2:], sums[2, 2:]
    a, b, c, d = max(z - 2, 0), max(z - 1, 0), min(z + 1, last), min(z + 2, last)
    for x in range(width):
        flows[x] = flow[a, x] + flow[b, x] + flow[z, x] + flow[c, x] + flow[d, x]
    for x in range(width):
        above, below = flow[a, x] ** 2 + flow[b, x] ** 2, flow[c, x] ** 2 + flow[d, x] ** 2
        squares[x] = above + flow[z, x] ** 2 + below
    for x in range(width):
        above, below = structure[a, x] + structure[b, x], structure[c, x] + structure[d, x]
        structures[x] = above + structure[z, x] + below
    for n in range(3):
        row, means = sums[n], out[n]
        row[0] = row[1] = row[2]
        row[-1] = row[-2] = row[-3]
        for x in range(width):
            means[x] = (row[x] + row[x + 1] + row[x + 2] + row[x + 3] + row[x + 4]) * np.float32(
                0.04
            )
    for x in range(width):
        out[1, x] = np.sqrt(max(out[1, x] - out[0, x] ** 2, np.float32(0)))
    for x in range(width):
        out[3, x] = (flow[c, x] - flow[b, x]) * np.float32(0.5)


@kernel(fastmath={"contract", "reassoc"})
def _mask(flow: Array, structure: Array, threshold: float, gaussians: Array, prior: float) -> Array:
    """Twice the log odds is `prior` + Σ ±(x − mean)² / variance. Rows of noise are passed over."""
    (depth, width), means, precisions = flow.shape, gaussians[0], gaussians[1]
    mask, odds = np.zeros((depth, width), np.bool_), np.empty(width, np.float32)
    sums, features = np.empty((3, width + 4), np.float32), np.empty((4, width), np.float32)
    least = np.float32(threshold)
    for z in range(depth):
        bright = 0
        for x in range(width):
            bright += structure[z, x] > least
        if not bright:
            continue
        _row_features(flow, structure, z, sums, features)
        odds[:] = prior
        for n in range(4):
            m0, m1, p0, p1 = means[0, n], means[1, n], precisions[0, n], precisions[1, n]
            for x in range(width):
                odds[x] += p0 * (features[n, x] - m0) ** 2 + p1 * (features[n, x] - m1) ** 2
        for x in range(width):
            mask[z, x] = (odds[x] > 0) & (structure[z, x] > least)
    return mask
