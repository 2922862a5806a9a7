"""scikit-learn models on disk: skops with a fixed allow-list, and predictions to check them by."""

import contextlib
from importlib import metadata
from typing import Any, Self

import attrs
import numpy as np

from claret import Array, PluginError
from claret.io import Unsavable

_ALLOWED = [
    "numpy.dtype",
    "sklearn._loss._loss.CyHalfBinomialLoss",
    "sklearn._loss._loss.CyHalfMultinomialLoss",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogitLink",
    "sklearn._loss.link.MultinomialLogit",
    "sklearn._loss.loss.HalfBinomialLoss",
    "sklearn._loss.loss.HalfMultinomialLoss",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
]
"""What may be loaded besides the estimators and array types that skops trusts itself."""


def to_bytes(estimator: Any) -> Array:
    """An estimator as an array of bytes."""
    import skops.io

    return np.frombuffer(skops.io.dumps(estimator), np.uint8)


def untrusted(data: Array) -> list[str]:
    """The types in a stored estimator that `from_bytes` refuses."""
    import skops.io

    return [
        name for name in skops.io.get_untrusted_types(data=data.tobytes()) if name not in _ALLOWED
    ]


def from_bytes(data: Array) -> Any:
    """The inverse of `to_bytes`."""
    import skops.io

    return skops.io.loads(data.tobytes(), trusted=_ALLOWED)


@attrs.frozen(eq=False)
class FittedEstimator:
    """A fitted estimator, and made-up rows on which a reloaded one must answer the same."""

    estimator: Any
    probe: Array

    def scores(self, features: Array) -> Array:
        """The decision function, else log probabilities, else the predicted class as 1 among 0s."""
        if hasattr(self.estimator, "decision_function"):
            return np.asarray(self.estimator.decision_function(features))
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(np.log(self.estimator.predict_proba(features) + 1e-3))
        return np.asarray(
            self.estimator.predict(features)[:, None] == self.estimator.classes_, float
        )

    def to_state(self) -> dict[str, Any]:
        data = to_bytes(self.estimator)
        if foreign := untrusted(data):
            raise Unsavable(f"loading it would run code from {', '.join(foreign)}")
        state = {"estimator": data, "probe": self.probe, "answers": self.scores(self.probe)}
        return state | {"release": metadata.version("scikit-learn")}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        with contextlib.suppress(Exception):
            restored = cls(from_bytes(state["estimator"]), state["probe"])
            if np.allclose(restored.scores(restored.probe), state["answers"], 1e-5, 1e-7):
                return restored
        raise PluginError(
            f"it was saved with scikit-learn {state['release']} and does not predict the same "
            f"with {metadata.version('scikit-learn')}. Install that release, or train again"
        )
