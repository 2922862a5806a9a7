"""A consensus against a reference."""

from collections.abc import Sequence

import numpy as np

from claret import Array, InputError
from claret.imaging import dice, hausdorff
from claret_fusion.fusion import Fusion


def score(
    fusion: Fusion, reference: Array, spacing: Sequence[float] | None = None, label: object = None
) -> dict[str, float]:
    """Sensitivity, specificity, CCR, AUC, Dice and, for images, the Hausdorff distance.

    They are of one `label` against the rest; by default, of all labels against the background.
    Items whose reference is "" and voxels whose reference is NaN are left out.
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
        "auc": _auc(probability[true], probability[known & ~true]),
        "dice": dice(found, true),
    }
    return scores | ({"hausdorff": hausdorff(found, true, spacing)} if true.ndim > 1 else {})


def _auc(positives: Array, negatives: Array) -> float:
    """The chance that a positive scores above a negative, with ties counting half."""
    positives, negatives = np.sort(positives), np.sort(negatives)
    wins = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return _share(wins.sum() / 2, len(positives) * len(negatives))


def _share(part: float | np.integer, whole: float | np.integer) -> float:
    return float(part / whole) if whole else np.nan
