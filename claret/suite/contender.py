"""A classifier as it enters a suite: with a name, a grid and its preprocessors."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from claret.base.classifier import Classifier
from claret.base.component import Component, create
from claret.errors import InputError
from claret.suite.parameter_manager import ClassifierParameterManager
from claret.suite.preprocessor_manager import Chain
from claret.suite.tuned_step import tuned


def component(kind: str, what: Any) -> Any:
    """A component from its registered name, its class or itself."""
    if isinstance(what, str):
        return create(kind, what.strip().casefold())
    made = what() if isinstance(what, type) else what
    if kind == "classifier" and not isinstance(made, Component) and hasattr(made, "get_params"):
        return create(kind, "sklearn", estimator=made)
    if getattr(made, "kind", None) != kind:
        raise InputError(f"{what!r} is no {kind}")
    return made


def chain_of(steps: Iterable[Any]) -> Chain:
    """Preprocessors from their names, their classes or themselves."""
    return tuple(tuned(component("preprocessor", step)) for step in steps)


@attrs.frozen(init=False)
class Contender:
    """``Contender("forest", grid={"mtry": [4, 8]}, name="small-forest")``.

    The classifier is a name, a class, an instance, or a scikit-learn estimator. `preprocessors`
    replace both the suite's and the classifier's own.
    """

    name: str
    parameters: ClassifierParameterManager
    """The classifier with its grid."""
    preprocessors: Chain | None

    def __init__(
        self,
        classifier: Any,
        grid: Mapping[str, Sequence[Any]] | None = None,
        name: str | None = None,
        preprocessors: Iterable[Any] | None = None,
    ) -> None:
        made = component("classifier", classifier)
        foreign = not isinstance(classifier, str | type | Component)
        self.__attrs_init__(
            name or (type(classifier).__name__.lower() if foreign else made.registered_name()),
            ClassifierParameterManager(made, grid or {}),
            None if preprocessors is None else chain_of(preprocessors),
        )

    @property
    def classifier(self) -> Classifier:
        return self.parameters.classifier

    def chain(self, shared: Chain) -> Chain:
        """All steps between a block and this classifier."""
        if self.preprocessors is not None:
            return self.preprocessors
        own = chain_of(self.classifier.preprocessors())
        return own if self.classifier.own_features else (*shared, *own)
