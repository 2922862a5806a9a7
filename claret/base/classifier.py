"""A classifier fits and scores. Folds, tuning, calibration and storage are the framework's."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from numpy.random import Generator

from claret.base.component import Component
from claret.base.data import Array, Samples, Split
from claret.base.preprocessor import Preprocessor


class Classifier(Component):
    """Implement `fit` and `score`; the rest is optional."""

    kind = "classifier"
    binary_only: ClassVar[bool] = False
    """If true, it is only ever given two classes, and more are handled one against all."""
    own_features: ClassVar[bool] = False
    """If true, its `preprocessors` replace the suite's instead of following them."""
    uses_weights: ClassVar[bool | None] = None
    """Whether `fit` heeds the rows' weights. If not, it gets rows drawn by them. None: try it."""
    importance_title: ClassVar[str] = ""
    """The name of its `importances`, such as VIP, if a report should show them as they are."""
    tuning_tolerance: ClassVar[float] = 1e-6
    """How far `held_out_scores` may be from fitting and scoring: RMS error over the spread."""
    costly_grid: ClassVar[bool] = False
    """If true, a suite's folds stop tuning the candidates that can no longer win."""

    @abstractmethod
    def fit(self, samples: Samples, rng: Generator) -> Any:
        """Return a model and change nothing. All randomness comes from `rng`.

        A model of arrays, numbers, text, tuples, dicts and attrs classes is saved as it is. Any
        other class needs ``to_state()`` and the class method ``from_state(state)``.
        """

    @abstractmethod
    def score(self, model: Any, features: Array) -> Array:
        """(rows, classes) scores on any scale, higher for the more likely class.

        For two classes, (rows,) scores of the second will do.
        """

    def preprocessors(self) -> Sequence[Preprocessor]:
        """The steps that this classifier wants before it."""
        return ()

    def after(self, steps: Sequence[Preprocessor]) -> Self:
        """This classifier as it should run behind these steps."""
        return self

    def grid(self, rows: int, channels: int) -> Mapping[str, Sequence[Any]]:
        """The values to try on data of this size. On a tie the earlier value wins."""
        return {name: found.grid for name, found in self.parameters().items() if found.grid}

    def held_out_scores(
        self, samples: Samples, splits: Sequence[Split], candidates: Sequence[Self], rng: Generator
    ) -> list[list[Array]]:
        """For each split and candidate, the scores of the test rows after a fit on the others.

        Override this to share work between candidates or splits.
        """
        scores = []
        for split in splits:
            training, held_out = samples.take(split.train), samples.features[split.test]
            scores.append([each.score(each.fit(training, rng), held_out) for each in candidates])
        return scores

    def importances(self, model: Any) -> Array | None:
        """How much the model relies on each channel. Without this, channels are permuted."""
        return None

    def projection(self, model: Any, features: Array) -> Array | None:
        """(rows, 2) places in a score plot, on axes that mean the same for every fold's model."""
        return None

    def caps(self, rows: int, channels: int) -> Mapping[str, int]:
        """By parameter, the largest value that data of this size allows. Reports show no more."""
        return {}

    def self_estimate(self, samples: Samples, rng: Generator) -> float | None:
        """An error estimate that needs no folds (out-of-bag, GCV), for ``tuning = "thesis"``."""
        return None

    def holds_rows(self, model: Any) -> bool:
        """Whether training rows can be read from the model, scaled or not.

        A study keeps such a model only if it is in use or was asked for, and never shares it.
        """
        return False

    def why_unsavable(self) -> str | None:
        """Why its models cannot be stored, if so. It is then compared with the others only."""
        return None
