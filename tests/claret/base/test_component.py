from typing import Literal

import attrs
import pytest

import claret


@attrs.frozen
class Gadget(claret.Component):
    kind = "gadget"
    size: int = claret.parameter(3, grid=claret.linear(1, 7, 2), minimum=1)
    rate: float | None = claret.parameter(None, above=0)
    mode: Literal["a", "b"] = "a"
    band: tuple[float, float] = (0, 1)


def test_grids_include_their_end():
    assert claret.linear(4, 16, 2) == (4, 6, 8, 10, 12, 14, 16)
    assert claret.linear(0.1, 0.3, 0.1) == (0.1, 0.2, 0.3)
    assert claret.logarithmic(0.01, 1000) == (0.01, 0.1, 1, 10, 100, 1000)


def test_values_take_their_declared_types():
    assert Gadget(size=2.0, rate=1, band=[1, 2]).settings() == {
        "size": 2, "rate": 1.0, "mode": "a", "band": (1.0, 2.0)
    }  # fmt: skip


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"size": 2.5}, "size must be a whole number"),
        ({"size": True}, "size must be a whole number"),
        ({"size": 0}, "at least 1"),
        ({"rate": float("nan")}, "a number or unset"),
        ({"rate": 0}, "above 0"),
        ({"mode": "c"}, "one of a, b"),
        ({"band": [1]}, "a list of 2"),
        ({"sise": 1}, "It has: size, rate, mode, band"),
    ],
)
def test_a_bad_value_says_what_is_allowed(values, message):
    with pytest.raises(claret.InputError, match=message):
        Gadget().replace(**values)


def test_a_parameter_set_to_its_default_is_still_not_tuned():
    ridge = claret.create("classifier", "ridge")
    assert len(claret.ClassifierParameterManager(ridge).combinations(99, 9)) > 1
    fixed = type(ridge)(penalty=ridge.penalty)
    assert claret.ClassifierParameterManager(fixed).combinations(99, 9) == [{}]
