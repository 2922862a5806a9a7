"""A consensus against a reference."""

from collections.abc import Sequence

import numpy as np

from claret import Array, InputError, auc
from claret.imaging import dice, hausdorff
from claret_fusion.fusion import Fusion


def score(
    fusion: Fusion, reference: Array, spacing: Sequence[float] | None = None, label: object = None
) -> dict[str, float]:
    """Sensitivity, specificity, CCR, AUC, Dice and, for images, the Hausdorff distance.

    They are of one `label` against the rest; by default, of all labels against the background.
    Items whose reference is "" and voxels whose reference is NaN are left out.

    Args:
        fusion: The consensus.
        reference: True labels of the same shape.
        spacing: The voxel size, whose unit the Hausdorff distance has.
        label: One of the label values.
    """
    if reference.shape != fusion.shape:
        raise InputError(f"the reference has the shape {reference.shape}, not {fusion.shape}")
    known = reference != "" if reference.dtype.kind == "U" else ~np.isnan(reference)
    found, true = (
        known & (labels != fusion.classes[0] if label is None else labels == label)
        for labels in (fusion.labels, reference)
    )
    total, positives, hits = map(np.count_nonzero, (known, true, found & true))
    rejections = total - np.count_nonzero(found | true)
    probability = fusion.probability(label)
    scores = {
        "sensitivity": _share(hits, positives),
        "specificity": _share(rejections, total - positives),
        "ccr": _share(hits + rejections, total),
        "auc": _auc(probability[known], true[known]),
        "dice": dice(found, true),
    }
    return scores | ({"hausdorff": hausdorff(found, true, spacing)} if true.ndim > 1 else {})


def _auc(scores: Array, true: Array) -> float:
    """Most voxels share a few scores, so each score enters once per class, with its count."""
    parts = [np.unique(scores[part], return_counts=True) for part in (true, ~true)]
    if not all(len(values) for values, _ in parts):
        return np.nan
    values, counts = map(np.concatenate, zip(*parts, strict=True))
    return auc(values, np.arange(len(values)) < len(parts[0][0]), counts)


def _share(part: float | np.integer, whole: float | np.integer) -> float:
    return float(part / whole) if whole else np.nan
