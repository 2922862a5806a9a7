"""scikit-learn estimators as CLARET classifiers."""

from abc import abstractmethod
from typing import Any, Self

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Classifier, InputError, Samples, parameter
from claret_classifiers.scikit.storage import FittedEstimator, from_bytes, to_bytes, untrusted


class SklearnClassifier(Classifier):
    """A subclass makes an estimator from its parameters."""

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
        estimator.fit(samples.features, samples.labels, **_weights(estimator, samples.weights))
        mean, deviation = samples.features.mean(axis=0), samples.features.std(axis=0)
        return FittedEstimator(estimator, mean + deviation * rng.normal(size=(16, len(mean))))

    def score(self, model: FittedEstimator, features: Array) -> Array:
        return model.scores(features)


def _weights(estimator: Any, weights: Array) -> dict[str, Array]:
    """The argument that brings unequal weights to the estimator, or to a pipeline's last step."""
    from sklearn.utils.validation import has_fit_parameter

    name, last = estimator.steps[-1] if hasattr(estimator, "steps") else ("", estimator)
    if np.ptp(weights) == 0 or not has_fit_parameter(last, "sample_weight"):
        return {}
    return {f"{name}__sample_weight" if name else "sample_weight": weights}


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
