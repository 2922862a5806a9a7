"""How well a segmentation agrees with a truth."""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy import ndimage

from claret import Array, InputError
from claret.imaging import dice, hausdorff


@attrs.frozen
class Evaluation:
    """All but `f1_iou50` are the thesis's measures, in which any overlap counts."""

    f1_iou50: float
    """F1 of the pairs whose intersection is more than half their union."""
    precision: float
    recall: float
    f1: float
    merge_rate: float
    """The share of segments that overlap several nuclei."""
    split_rate: float
    """The share of nuclei that overlap several segments."""
    dice: float
    hausdorff: float


def evaluate(labels: Array, truth: Array, spacing: Sequence[float] | None = None) -> Evaluation:
    """Compare two label images. A truth with one label is split into connected nuclei."""
    if labels.shape != truth.shape:
        raise InputError(f"the truth has the shape {truth.shape}, and the image {labels.shape}")
    if len(np.unique(truth[truth != 0])) == 1:
        truth = ndimage.label(truth)[0]
    segments, segment_sizes = np.unique(labels[labels != 0], return_counts=True)
    nuclei, nucleus_sizes = np.unique(truth[truth != 0], return_counts=True)
    both = (labels != 0) & (truth != 0)
    keys = np.searchsorted(segments, labels[both]) * len(nuclei)
    keys, shared = np.unique(keys + np.searchsorted(nuclei, truth[both]), return_counts=True)
    segment, nucleus = np.divmod(keys, max(len(nuclei), 1))
    matches = np.sum(2 * shared > segment_sizes[segment] + nucleus_sizes[nucleus] - shared)
    per_segment, per_nucleus = np.bincount(segment), np.bincount(nucleus)
    precision = _share(np.count_nonzero(per_segment > 0), len(segments), 1)
    recall = _share(np.count_nonzero(per_nucleus > 0), len(nuclei), 1)
    return Evaluation(
        _share(2 * matches, len(segments) + len(nuclei), 1),
        precision,
        recall,
        _share(2 * precision * recall, precision + recall, 0),
        _share(np.count_nonzero(per_segment > 1), len(segments), 0),
        _share(np.count_nonzero(per_nucleus > 1), len(nuclei), 0),
        dice(labels != 0, truth != 0),
        hausdorff(labels != 0, truth != 0, spacing),
    )


def _share(part: float | np.integer, whole: float, if_empty: float) -> float:
    return float(part / whole if whole else if_empty)
