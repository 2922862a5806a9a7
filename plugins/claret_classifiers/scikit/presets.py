"""The common scikit-learn classifiers, by name for suite files."""

from collections.abc import Sequence
from typing import Any

import attrs

from claret import Preprocessor, Whitening, logarithmic, parameter
from claret_classifiers.scikit.adapter import SklearnClassifier


class _Whitened(SklearnClassifier):
    def preprocessors(self) -> Sequence[Preprocessor]:
        return (Whitening(),)


@attrs.frozen
class LogisticRegression(_Whitened):
    """With an L2 penalty."""

    C: float = parameter(1.0, "Inverse of the penalty", grid=logarithmic(1e-3, 10), above=0)

    def make(self) -> Any:
        from sklearn import linear_model

        model = linear_model.LogisticRegression(max_iter=2000)
        has_alpha = "alpha" in model.get_params()  # from scikit-learn 1.10 on
        return model.set_params(**{"alpha": 1 / self.C} if has_alpha else {"C": self.C})


@attrs.frozen
class Lda(_Whitened):
    """With the covariance shrunk toward a sphere."""

    shrinkage: float = parameter(
        0.1, "How far to shrink", grid=(0.9, 0.5, 0.1, 0.01), minimum=0, maximum=1
    )

    def make(self) -> Any:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        return LinearDiscriminantAnalysis(solver="lsqr", shrinkage=self.shrinkage)


@attrs.frozen
class GradientBoosting(SklearnClassifier):
    """Histogram-based. It never stops early, since that would hold out rows and not patients."""

    depth: int = parameter(3, "Depth of each tree", grid=(2, 4), minimum=1)
    learning_rate: float = parameter(0.1, "Weight of each tree", above=0)
    trees: int = parameter(100, "How many trees", minimum=1, maximum=10_000)
    leaf_rows: int = parameter(10, "Fewest rows in a leaf", minimum=1)

    def make(self) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier

        return HistGradientBoostingClassifier(
            max_depth=self.depth,
            learning_rate=self.learning_rate,
            max_iter=self.trees,
            min_samples_leaf=self.leaf_rows,
            early_stopping=False,
        )


@attrs.frozen
class Mlp(_Whitened):
    """One hidden layer, trained by Adam."""

    units: int = parameter(32, "Size of the hidden layer", minimum=1, maximum=10_000)
    penalty: float = parameter(1.0, "L2 penalty", grid=(10.0, 1.0, 0.01), minimum=0)

    def make(self) -> Any:
        from sklearn.neural_network import MLPClassifier

        return MLPClassifier(
            (self.units,), alpha=self.penalty, learning_rate_init=0.01, tol=1e-3, max_iter=500
        )
