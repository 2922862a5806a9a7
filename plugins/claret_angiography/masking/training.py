"""Learn a mask from labeled frames, and judge it on frames that it has not seen."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import attrs
import numpy as np
from numpy.random import Generator

import claret
from claret import Array, Classifier, InputError
from claret.runtime import parallel_map
from claret_angiography.masking.labels import Agreement, LabeledFrame
from claret_angiography.masking.levels import level_centers, nearest_level
from claret_angiography.masking.masker import DEFAULT_CLASSIFIER, Masker
from claret_angiography.masking.paper import PaperMasker
from claret_angiography.masking.pooling import REACH
from claret_angiography.volume import Volume

_FOLDS = 4


@attrs.frozen(eq=False)
class Training:
    """A masker that learned from all labeled frames, and table 1 from held-out ones."""

    masker: Masker | PaperMasker
    table: list[dict[str, float]]
    """A row per noise level. It is empty if no frame could be held out."""


def train(
    volume: Volume,
    labels: Mapping[int, Array],
    classifier: str | Classifier | None = None,
    method: Literal["default", "paper"] = "default",
) -> Training:
    """Learn a mask from labeled frames, and judge it on each frame without that frame.

    Args:
        volume: The scan.
        labels: (z, x) images by position, of 0 for unlabeled, 1 for background and 2 for vessel.
        classifier: Any installed one; by default logistic regression.
        method: "paper" trains the published naive Bayes classifiers instead.

    Returns:
        The masker, and its accuracy by noise level.
    """
    if method == "paper" and classifier is not None:
        raise InputError("the paper's method is naive Bayes. Use the default for other classifiers")
    if method == "default" and not isinstance(classifier, Classifier):
        classifier = claret.create("classifier", classifier or DEFAULT_CLASSIFIER)
    examples = _examples(volume, labels, method == "default")
    masker = _fit(examples, classifier)
    folds = {n: list(range(n, len(examples), _FOLDS)) for n in range(min(_FOLDS, len(examples)))}
    results = parallel_map(_held_out, folds, (examples, classifier), "Checking on held-out frames")
    judged = {n: counts for fold in results.values() for n, counts in fold.items()}
    return Training(masker, _table(judged, np.array([example.peak for example in examples])))


def score(volume: Volume, labels: Mapping[int, Array], masker: Masker | PaperMasker) -> Training:
    """The paper's table 1 for a `masker` that did not learn from these `labels` of a `volume`."""
    examples = _examples(volume, labels, masker.corrects_phase)
    judged = {
        n: each.agreement(masker.mask(each.frame, each.neighbors))
        for n, each in enumerate(examples)
    }
    return Training(masker, _table(judged, np.array([example.peak for example in examples])))


def _examples(
    volume: Volume, labels: Mapping[int, Array], correct_phase: bool
) -> list[LabeledFrame]:
    """From quiet to noisy. A labeled neighbor is left out, lest it leak into a held-out frame."""
    examples = []
    for position, image in sorted(labels.items()):
        beside = [
            p for p in range(position - REACH, position + REACH + 1) if 0 <= p < volume.shape[0]
        ]
        neighbors = tuple(volume.frame(p, correct_phase) for p in beside if p not in labels)
        examples.append(LabeledFrame(volume.frame(position, correct_phase), image, neighbors))
    return sorted(examples, key=lambda example: float(np.nan_to_num(example.peak)))


def _fit(examples: Sequence[LabeledFrame], classifier: Any) -> Masker | PaperMasker:
    return PaperMasker.fit(examples) if classifier is None else Masker.fit(examples, classifier)


def _held_out(
    fold: list[int], shared: tuple[list[LabeledFrame], Any], rng: Generator
) -> dict[int, Agreement]:
    examples, classifier = shared
    if len(fold) == len(examples):
        return {}
    try:
        masker = _fit([each for n, each in enumerate(examples) if n not in fold], classifier)
    except InputError:  # the other frames lack one of the classes
        return {}
    held_out = {n: examples[n] for n in fold}
    return {n: e.agreement(masker.mask(e.frame, e.neighbors)) for n, e in held_out.items()}


def _table(judged: Mapping[int, Agreement], peaks: Array) -> list[dict[str, float]]:
    levels, rows = nearest_level(peaks, level_centers(peaks)), []
    for level in np.unique(levels).tolist():
        if frames := [counts for n, counts in judged.items() if levels[n] == level]:
            rates = sum(frames, Agreement()).rates()
            rows.append({"noise_level": level + 1, "frames": len(frames), **rates})
    return rows
