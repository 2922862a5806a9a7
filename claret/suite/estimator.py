"""CLARET's classifiers and studies as scikit-learn estimators."""

import warnings
from typing import Any, ClassVar, Self

import attrs
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from claret.base.data import Array, Block, Samples, patient_weights
from claret.errors import ClaretWarning, InputError
from claret.io.tables.source import TableSource
from claret.runtime import using
from claret.suite.contender import Contender
from claret.suite.data.rows import real_features
from claret.suite.preprocessor_manager import Chain, apply
from claret.suite.study import Study
from claret.suite.training.candidates import FoldFeatures
from claret.suite.training.fitting import fit_classifier


class ClaretClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Tunes, fits and calibrates a CLARET classifier. Pass the patients to `fit` as `groups`.

    Args:
        classifier: A registered name, a class or an instance.
        grid: Values to try, by parameter; by default the classifier's own.
        preprocessors: Steps that replace the classifier's own.
        seed: For the inner folds and the classifier.
        independent: Every row is another patient. Without this or `groups`, `fit` warns.
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    fixed_: Chain
    columns_: tuple[str, ...]

    def __init__(
        self,
        classifier: Any = "ridge",
        grid: Any = None,
        preprocessors: Any = None,
        seed: int = 0,
        independent: bool = False,
    ) -> None:
        self.classifier = classifier
        self.grid = grid
        self.preprocessors = preprocessors
        self.seed = seed
        self.independent = independent

    @classmethod
    def from_study(cls, study: Study, classifier: str | None = None) -> Self:
        """A table study's final model, already fitted; by default the best."""
        if not isinstance(study.usable_reader().source, TableSource):
            raise InputError("Only a study of a table takes rows of features")
        pipeline, columns = study.pipeline(None, classifier), study.usable_reader().memory.features
        estimator = cls(pipeline.trained.classifier, seed=study.seed)
        estimator.fixed_, estimator.trained_ = pipeline.fixed, pipeline.trained
        estimator.classes_ = np.array(study.task().classes)
        estimator.n_features_in_ = len(columns)
        estimator.columns_ = columns
        return estimator

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        features, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs two classes, and the labels have one class")
        contender = Contender(self.classifier, self.grid, preprocessors=self.preprocessors)
        steps = FoldFeatures(contender.chain(()), Block(features[:0]))
        if groups is None and not self.independent:
            warnings.warn(
                "ClaretClassifier got no groups, so it tunes and calibrates as if every row were "
                "another patient. Pass the patients: fit(X, y, groups=patients) or, in "
                "cross-validation, params={'groups': patients}. If no patient has two rows, "
                "set independent=True",
                ClaretWarning,
                stacklevel=2,
            )
        samples = Samples.of(features, labels, groups)
        samples = attrs.evolve(samples, weights=patient_weights(samples.labels, samples.patients))
        with using(seed=self.seed):
            fit = fit_classifier(contender.parameters, samples, None, steps)
        self.fixed_, self.trained_, self.columns_ = (), fit.trained, ()
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        if self.columns_ and hasattr(X, "columns"):
            X = X[list(self.columns_)].to_numpy()
        block = Block(validate_data(self, X, dtype=float, reset=False), self.columns_)
        return self.trained_.probabilities(real_features(apply(self.fixed_, block)))

    def predict(self, X: Any) -> Array:
        probabilities = self.predict_proba(X)
        return self.classes_[self.trained_.rule.decisions(probabilities)]
