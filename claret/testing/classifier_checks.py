"""The contract of a classifier."""

from typing import Any

import attrs
import numpy as np
from numpy.random import default_rng

from claret.base.classifier import Classifier
from claret.base.data import Array, Samples, Split
from claret.stats.roc import auc
from claret.suite.data.folds import inner_splits
from claret.suite.parameter_manager import ClassifierParameterManager
from claret.suite.preprocessor_manager import PreprocessorManager
from claret.suite.training import one_vs_all
from claret.suite.tuned_step import variants
from claret.testing import examples
from claret.testing.contract import reloaded, require, require_thread_safe, require_unchanged, same


def _samples(classifier: Classifier, classes: int = 2, seed: int = 0) -> Samples:
    """As the classifier would get them: after its preprocessors, unless those need other input."""
    samples = examples.samples(classes, seed)
    steps = () if classifier.own_features else classifier.preprocessors()
    chain, layout = variants(tuple(steps))[0][1], examples.block().with_values(samples.features)
    prepared = PreprocessorManager().prepare(chain, layout, samples, b"")
    return attrs.evolve(samples, features=prepared.training.values)


def _fit(classifier: Classifier, samples: Samples, seed: int = 0) -> list[Any]:
    return one_vs_all.fit(classifier, samples, default_rng(seed))


def _scores(classifier: Classifier, classes: int = 2, seed: int = 0) -> tuple[Array, Array]:
    """The scores and labels of rows that it was not fitted on."""
    samples = _samples(classifier, classes, seed)
    training, test = (
        samples.take(np.arange(40 * classes)),
        samples.take(np.arange(-20 * classes, 0)),
    )
    models = _fit(classifier, training, seed)
    return one_vs_all.score(classifier, models, test.features, classes), test.labels


def two_classes(classifier: Classifier) -> None:
    """Scores have the right shape, and a row's do not depend on the other rows."""
    samples = _samples(classifier)
    models = _fit(classifier, samples)
    together, alone = (
        one_vs_all.score(classifier, models, x, 2) for x in (samples.features, samples.features[:1])
    )
    require(
        np.allclose(together[:1], alone, atol=1e-6),
        "A row's score depends on the rows scored with it. Learn all scaling in fit()",
    )


def many_classes(classifier: Classifier) -> None:
    """Three classes give three columns, in the order of the class numbers."""
    scores, labels = _scores(classifier, 3)
    require(
        min(auc(scores[:, k], labels == k) for k in range(3)) > 0.6,
        "Column k of score() must be high for class k. If it takes two classes only, set "
        "binary_only = True",
    )


def score_direction(classifier: Classifier) -> None:
    """A higher score means a more likely class."""
    scores, labels = _scores(classifier)
    area = auc(scores[:, 1], labels == 1)
    require(area > 0.7, f"The AUC on easy data is {area:.2f}. Score higher for the likelier class")


def determinism(classifier: Classifier) -> None:
    """The same seed gives the same scores."""
    require(
        same(_scores(classifier), _scores(classifier)),
        "Two fits with the same seed differ. Take all randomness from the rng argument",
    )


def inputs_unchanged(classifier: Classifier) -> None:
    """Folds share their arrays."""
    samples = _samples(classifier)
    (model,) = _fit(classifier, _samples(classifier))
    require_unchanged(samples, lambda given: _fit(classifier, given), "fit()")
    require_unchanged(samples.features, lambda given: classifier.score(model, given), "score()")


def thread_safety(classifier: Classifier) -> None:
    """Folds run side by side, so a later fit must not disturb an earlier model."""
    samples = _samples(classifier)
    (model,) = _fit(classifier, samples)
    before = np.array(classifier.score(model, samples.features))
    _fit(classifier, _samples(classifier, seed=1))
    require(
        same(before, classifier.score(model, samples.features)),
        "A second fit changed the first model's scores. Keep all that is learned in the model",
    )
    require_thread_safe(lambda seed: _scores(classifier, seed=seed))


def round_trip(classifier: Classifier) -> None:
    """A reloaded model scores identically."""
    if classifier.why_unsavable() is None:
        samples = _samples(classifier, 3)
        saved = (classifier, _fit(classifier, samples))
        before, after = (
            one_vs_all.score(c, m, samples.features, 3) for c, m in (saved, reloaded(saved))
        )
        require(
            same(before, after), "A reloaded model scores otherwise. Put all of it in its state"
        )


def fast_tuning(classifier: Classifier) -> None:
    """`held_out_scores` agrees with fitting and scoring each candidate from the same seed."""
    if type(classifier).held_out_scores is Classifier.held_out_scores:
        return
    samples = _samples(classifier, 2 if classifier.binary_only else 3)
    splits = inner_splits(samples.labels, samples.patients, 3, default_rng(0))
    grid = ClassifierParameterManager(classifier).combinations(*samples.features.shape)
    candidates = [classifier.replace(**values) for values in grid]

    def in_turn(each: Classifier, split: Split) -> Array:
        model = each.fit(samples.take(split.train), default_rng(0))
        return each.score(model, samples.features[split.test])

    found = classifier.held_out_scores(samples, splits, candidates, default_rng(0))
    fast: Array = np.concatenate(found, axis=1)
    plain: Array = np.concatenate([[in_turn(c, split) for c in candidates] for split in splits], 1)
    require(fast.shape == plain.shape, "held_out_scores() must give scores by split and candidate")
    errors = [
        np.sqrt(np.mean((a - b) ** 2)) / (b.std() or 1) for a, b in zip(fast, plain, strict=True)
    ]
    require(
        max(errors) <= classifier.tuning_tolerance,
        f"held_out_scores() is {max(errors):.2g} of the scores' spread from fit() and score(), "
        f"and tuning_tolerance is {classifier.tuning_tolerance:g}. Mend it, or state a wider one",
    )


CHECKS = (
    two_classes,
    many_classes,
    score_direction,
    determinism,
    inputs_unchanged,
    thread_safety,
    round_trip,
    fast_tuning,
)
