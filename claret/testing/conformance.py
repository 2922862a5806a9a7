"""Pairs components with the checks of their kind."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from claret.base.component import Component
from claret.errors import PluginError, describe
from claret.registry import installed
from claret.runtime.blas import one_blas_thread
from claret.testing import classifier_checks, preprocessor_checks, statistic_checks, storage_checks
from claret.testing.contract import ContractError, declaration

_CHECKS: dict[str, Sequence[Callable[[Any], None]]] = {
    "classifier": classifier_checks.CHECKS,
    "preprocessor": preprocessor_checks.CHECKS,
    "statistic": statistic_checks.CHECKS,
    "pair-test": [statistic_checks.detects_a_difference],
    "correction": [statistic_checks.only_raises_p],
    "saver": storage_checks.CHECKS,
}


@attrs.frozen
class ConformanceCase:
    """One check of one component. Calling it raises `ContractError` if the check fails.

    Attributes:
        label: The component's kind and name.
        subject: Its class, or an instance.
        check: Takes the instance.
    """

    label: str
    subject: Any
    check: Callable[[Any], None]

    def __str__(self) -> str:
        return f"{self.label}: {self.check.__name__.replace('_', ' ')}"

    def __call__(self) -> None:
        try:
            with one_blas_thread():  # as in a suite
                self.check(self.subject() if isinstance(self.subject, type) else self.subject)
        except ContractError:
            raise
        except Exception as error:
            raise ContractError(describe(error)) from error

    def failure(self) -> str | None:
        """What to change, or None if the check passes."""
        try:
            self()
        except ContractError as error:
            return str(error)
        return None


def cases(what: str | Component | type[Component]) -> list[ConformanceCase]:
    """The checks for `what`: a registered name, a whole distribution, a class or an instance."""
    if not isinstance(what, str):
        label = f"{what.kind} {what.registered_name()}"
        return [
            ConformanceCase(label, what, check)
            for check in (declaration, *_CHECKS.get(what.kind, ()))
        ]
    entries = [f.entry for f in installed().entries() if what in (f.entry.name, f.origin)]
    classes = (entry for entry in entries if entry.kind not in ("command", "suite"))
    loaded = [installed().load(entry.kind, entry.name) for entry in classes]
    components = [cls for cls in loaded if isinstance(cls, type) and issubclass(cls, Component)]
    if not components:
        problems = "".join(f"\nA plugin has a problem: {each}" for each in installed().problems)
        raise PluginError(f"No installed component or plugin is named {what!r}{problems}")
    return [case for cls in components for case in cases(cls)]
