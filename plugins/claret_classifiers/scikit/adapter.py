"""scikit-learn estimators as CLARET classifiers."""

from abc import abstractmethod
from typing import Any, Self

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Classifier, InputError, Samples, parameter
from claret_classifiers.scikit.storage import FittedEstimator, from_bytes, to_bytes, untrusted

_ROW_ATTRIBUTES = frozenset(["_fit_X", "support_vectors_", "X_train_", "X_fit_", "X_"])


class SklearnClassifier(Classifier):
    """A subclass makes an estimator from its parameters."""

    uses_weights = True

    @abstractmethod
    def make(self) -> Any:
        """A new, unfitted estimator."""

    def fit(self, samples: Samples, rng: Generator) -> FittedEstimator:
        estimator = self.make()
        seeds = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(seeds, int(rng.integers(2**31))))
        arguments = _arguments(estimator, "sample_weight", samples.weights, last_only=True)
        if not arguments:
            samples = samples.take(samples.evenly_weighted_rows())
        if np.ptp(samples.weights) == 0:
            arguments = {}
        _split_by_patient(estimator, samples)
        arguments |= _arguments(estimator, "groups", samples.patients, last_only=False)
        estimator.fit(samples.features, samples.labels, **arguments)
        mean, deviation = samples.features.mean(axis=0), samples.features.std(axis=0)
        return FittedEstimator(estimator, mean + deviation * rng.normal(size=(16, len(mean))))

    def score(self, model: FittedEstimator, features: Array) -> Array:
        return model.scores(features)

    def holds_rows(self, model: FittedEstimator) -> bool:
        return _holds_rows(model.estimator)


def _steps(estimator: Any, prefix: str = "") -> list[tuple[str, Any]]:
    """The estimator or a pipeline's steps, each with the prefix that routes arguments to it."""
    if not hasattr(estimator, "steps"):
        return [(prefix, estimator)] if hasattr(estimator, "fit") else []
    return [each for name, step in estimator.steps for each in _steps(step, f"{prefix}{name}__")]


def _arguments(estimator: Any, name: str, values: Array, last_only: bool) -> dict[str, Array]:
    """The arguments that bring a value per row to the steps whose ``fit`` takes it."""
    from sklearn.utils.validation import has_fit_parameter

    steps = _steps(estimator)[-1:] if last_only else _steps(estimator)
    return {prefix + name: values for prefix, step in steps if has_fit_parameter(step, name)}


def _split_by_patient(estimator: Any, samples: Samples) -> None:
    """Give each step that cross-validates, such as a grid search, folds that keep patients whole.

    Its own splitter makes them if that uses groups, or if every row is another patient.
    """
    from sklearn.model_selection import StratifiedGroupKFold, check_cv

    patients = len(np.unique(samples.patients))
    for _, step in _steps(estimator):
        if isinstance(wish := getattr(step, "cv", "none"), str):
            continue
        splitter = check_cv(wish, samples.labels, classifier=True)
        rows = samples.features, samples.labels, samples.patients
        if "groups" not in splitter.get_metadata_routing().split.requests:
            if patients == len(samples):
                continue
            splitter = StratifiedGroupKFold(max(min(splitter.get_n_splits(*rows), patients), 2))
        step.set_params(cv=[split for split in splitter.split(*rows) if len(split[1])])


def _holds_rows(part: Any) -> bool:
    """Whether an estimator or one inside it keeps neighbors, support vectors or kernel rows."""
    if isinstance(part, list | tuple):
        return any(map(_holds_rows, part))
    if not hasattr(part, "fit") and not hasattr(part, "estimator"):
        return False
    state = vars(part)
    return not _ROW_ATTRIBUTES.isdisjoint(state) or any(map(_holds_rows, state.values()))


@attrs.frozen(eq=False)
class SklearnEstimator(SklearnClassifier):
    """Any estimator or pipeline. Its grid has scikit-learn's names, such as ``svc__C``."""

    estimator: Any = parameter(None, "The estimator; by default logistic regression")

    def make(self) -> Any:
        from sklearn.base import clone
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression() if self.estimator is None else clone(self.estimator)

    def replace(self, **values: Any) -> Self:
        estimator = values.pop("estimator", self.estimator)
        if estimator is not None and not hasattr(estimator, "get_params"):
            raise InputError("sklearn: an estimator can only be given from Python")
        try:
            return type(self)(type(self)(estimator).make().set_params(**values))
        except ValueError as error:
            raise InputError(str(error)) from error

    def why_unsavable(self) -> str | None:
        foreign = untrusted(to_bytes(self.make()))
        return f"loading it would run code from {', '.join(foreign)}" if foreign else None

    def to_state(self) -> dict[str, Any]:
        return {"estimator": to_bytes(self.make())}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(from_bytes(state["estimator"]))
