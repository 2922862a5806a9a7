"""How well a segmentation agrees with a truth."""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy import ndimage

from claret import Array, InputError
from claret.imaging import dice, hausdorff


@attrs.frozen
class Evaluation:
    """A segment and a true nucleus match if their intersection is more than half their union.

    The measures that end in `any_overlap` are the thesis's. One shared voxel is a hit for them, so
    they stay near 1 even if every nucleus is cut into many pieces.
    """

    f1_iou50: float
    """Twice the matches, over the number of segments and true nuclei."""
    precision_iou50: float
    """The share of segments that match."""
    recall_iou50: float
    """The share of true nuclei that match."""
    mean_iou_of_matches: float
    """How exact the matching outlines are; 0 without a match."""
    true_nuclei: int
    """How many nuclei the truth has."""
    merge_rate: float
    """The share of segments that overlap several nuclei."""
    split_rate: float
    """The share of nuclei that overlap several segments."""
    dice: float
    """Of the two foregrounds."""
    hausdorff: float
    """Between the two foregrounds, in the spacing's unit: the larger of both directions."""
    precision_any_overlap: float
    """The share of segments that touch a true nucleus."""
    recall_any_overlap: float
    """The share of true nuclei that a segment touches."""
    f1_any_overlap: float
    """The harmonic mean of these two."""


def evaluate(labels: Array, truth: Array, spacing: Sequence[float] | None = None) -> Evaluation:
    """Compare two label images, in which 0 is background.

    Args:
        labels: The segmentation, along [z,] y, x.
        truth: The true nuclei, of the same shape. A binary mask is split into connected nuclei.
        spacing: The voxel size, for the Hausdorff distance.

    Returns:
        The measures at an intersection over union of 0.5, and the thesis's.
    """
    if labels.shape != truth.shape:
        raise InputError(f"the truth has the shape {truth.shape}, and the image {labels.shape}")
    truth = as_instances(truth)
    segments, segment_sizes = np.unique(labels[labels != 0], return_counts=True)
    nuclei, nucleus_sizes = np.unique(truth[truth != 0], return_counts=True)
    both = (labels != 0) & (truth != 0)
    keys = np.searchsorted(segments, labels[both]) * len(nuclei)
    keys, shared = np.unique(keys + np.searchsorted(nuclei, truth[both]), return_counts=True)
    segment, nucleus = np.divmod(keys, max(len(nuclei), 1))
    iou = shared / (segment_sizes[segment] + nucleus_sizes[nucleus] - shared)
    matches = iou[iou > 0.5]
    per_segment, per_nucleus = np.bincount(segment), np.bincount(nucleus)
    precision = _share(np.count_nonzero(per_segment > 0), len(segments), 1)
    recall = _share(np.count_nonzero(per_nucleus > 0), len(nuclei), 1)
    return Evaluation(
        f1_iou50=_share(2 * len(matches), len(segments) + len(nuclei), 1),
        precision_iou50=_share(len(matches), len(segments), 1),
        recall_iou50=_share(len(matches), len(nuclei), 1),
        mean_iou_of_matches=_share(matches.sum(), len(matches), 0),
        true_nuclei=len(nuclei),
        merge_rate=_share(np.count_nonzero(per_segment > 1), len(segments), 0),
        split_rate=_share(np.count_nonzero(per_nucleus > 1), len(nuclei), 0),
        dice=dice(labels != 0, truth != 0),
        hausdorff=hausdorff(labels != 0, truth != 0, spacing),
        precision_any_overlap=precision,
        recall_any_overlap=recall,
        f1_any_overlap=_share(2 * precision * recall, precision + recall, 0),
    )


def as_instances(labels: Array) -> Array:
    """The labels themselves or, of a binary mask, its connected parts."""
    marked = labels[labels != 0]
    if len(marked) and marked.min() == marked.max():
        parts, count = ndimage.label(labels)
        if count > 1:
            return np.asarray(parts)
    return labels


def _share(part: float | np.integer, whole: float, if_empty: float) -> float:
    return float(part / whole if whole else if_empty)
