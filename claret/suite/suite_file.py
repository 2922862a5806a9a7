"""Suites from TOML. A file can name registered components and nothing else."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_origin

import attrs

from claret.base.component import Component, Parameter, create, linear, logarithmic
from claret.errors import InputError, listed, naming
from claret.io.toml import read_toml, structure
from claret.registry import installed
from claret.suite.contender import Contender
from claret.suite.data.task import Task
from claret.suite.train_test_suite import TrainTestSuite
from claret.suite.tuned_step import tuned


@attrs.frozen
class _SuiteFile:
    """The keys and their types. What a file leaves out takes the suite's default."""

    classifiers: Any = None
    preprocessors: Any = None
    tasks: dict[str, Task] | None = None
    folds: int | None = None
    inner_folds: int | None = None
    metric: str | None = None
    tuning: str | None = None
    positive: str | None = None
    class_weights: Any = None
    sensitivity: float | None = None
    per_patient: bool | None = None
    tests: Any = None
    correction: str | None = None
    limits: dict[str, float] | None = None
    repeats: int | None = None
    weighting: str | None = None
    keep_models: tuple[str, ...] = ()
    permutations: int | None = None
    learning_curve: bool | None = None


def suite_path(name: str | Path) -> Path:
    """The file of the packaged suite of this `name`, or the file that the name is."""
    if Path(name).suffix or Path(name).is_file():
        return Path(name)
    return Path(str(installed().load("suite", str(name).casefold())))


def load_suite(name: str | Path) -> TrainTestSuite:
    """A packaged suite by name, or a TOML file."""
    path = suite_path(name)
    settings = read_toml(path)
    with naming(path):
        return suite_from(settings)


def suite_from(settings: Mapping[str, Any]) -> TrainTestSuite:
    """A suite from `settings`: the keys and tables of a suite file, as plain values."""
    fields = attrs.asdict(structure(settings, _SuiteFile), recurse=False)
    given = {key: value for key, value in fields.items() if value is not None}
    entries = given.pop("classifiers", {})
    if isinstance(entries, list):
        names = Parameter("classifiers", tuple[str, ...], ()).check(entries)
        entries = {name: {} for name in names}
    if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
        raise InputError("classifiers must be a list of names, or tables like [classifiers.ridge]")
    for key, kind in (("preprocessors", "preprocessor"), ("tests", "pair-test")):
        given[key] = _components(kind, given.get(key, []))
    return TrainTestSuite([_contender(*entry) for entry in entries.items()], **given)


def _components(kind: str, entries: Any) -> list[Any]:
    """Each entry is a name, or a table of ``name`` and parameters."""
    if not isinstance(entries, list):
        raise InputError(f"{kind}s must be a list")
    tables = [dict(entry) if isinstance(entry, dict) else {"name": entry} for entry in entries]
    made = []
    for values in tables:
        plain = create(kind, name := _name(values.pop("name", "")))
        grid = _take_grid(name, plain, values) if kind == "preprocessor" else {}
        made.append(tuned(plain.replace(**values), grid) if grid else plain.replace(**values))
    return made


def _take_grid(name: str, component: Component, values: dict[str, Any]) -> dict[str, Any]:
    """Move the values that are lists or ranges to try out of `values`."""
    return {
        key: _grid(f"{name}.{key}", values.pop(key))
        for key, declared in component.parameters().items()
        if _is_grid(values.get(key), declared)
    }


def _name(value: object) -> str:
    return str(value).strip().casefold()


def _contender(name: str, table: Mapping[str, Any]) -> Contender:
    values = dict(table)
    classifier = create("classifier", _name(values.pop("use", name)))
    steps = values.pop("preprocessors", None)
    grid = _take_grid(name, classifier, values)
    chain = None if steps is None else _components("preprocessor", steps)
    return Contender(classifier.replace(**values), grid, name, chain)


def _is_grid(value: Any, declared: Parameter) -> bool:
    if isinstance(value, list) and get_origin(declared.type) is tuple:
        return bool(value) and isinstance(value[0], list)
    return isinstance(value, list | dict)


def _grid(place: str, value: Any) -> tuple[Any, ...]:
    if isinstance(value, list):
        return tuple(value)
    numbers = {key: Parameter(f"{place}.{key}", float, 0).check(n) for key, n in value.items()}
    for keys, make in (
        ({"start", "stop", "step"}, linear),
        ({"start", "stop", "factor"}, logarithmic),
    ):
        if numbers.keys() == keys:
            return make(**numbers)
    raise InputError(f"{place}: a grid has start, stop and step or factor, not {listed(value)}")
