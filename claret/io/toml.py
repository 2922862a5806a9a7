"""TOML files, checked against attrs classes."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_origin

import attrs
import cattrs
import charset_normalizer

from claret.base.component import Parameter
from claret.errors import InputError, listed, reading

T = TypeVar("T")
_LITERAL: Any = Literal


def read_toml(path: Path) -> dict[str, Any]:
    """The tables of the file at `path`, in whichever encoding the shell or the editor saved it."""
    with reading(path, "TOML"):
        text = str(charset_normalizer.from_path(path).best())
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))


def structure(settings: Mapping[str, Any], cls: type[T]) -> T:
    """Build the attrs class `cls` from the `settings` of `read_toml`.

    Unknown keys and values of the wrong type are refused.
    """
    try:
        return _converter.structure(settings, cls)
    except cattrs.BaseValidationError as error:
        problems = cattrs.transform_error(error, "", _explain)
    except cattrs.ForbiddenExtraKeysError as error:
        problems = [_explain(error, cls)]
    cause, _, place = (
        problems[0].rpartition(" @ ") if " @ " in problems[0] else (problems[0], 0, "")
    )
    raise InputError(f"{place.lstrip('.')}: {cause}" if place else cause)


def _explain(error: BaseException, expected: Any) -> str:
    if isinstance(error, cattrs.ForbiddenExtraKeysError):
        known = listed(attrs.fields_dict(error.cl), most=30)
        return f"unknown key {listed(map(repr, sorted(error.extra_fields)))}. The keys are: {known}"
    return (
        str(error) if isinstance(error, InputError) else cattrs.v.format_exception(error, expected)
    )


def _strictly(value: Any, kind: Any) -> Any:
    """cattrs would turn "no" into True, 2.5 into 2 and a word into a tuple of letters."""
    return Parameter("the value", kind, None).check(value)


_converter = cattrs.Converter(forbid_extra_keys=True)
for _kind in (int, float, bool, str):
    _converter.register_structure_hook(_kind, _strictly)
_converter.register_structure_hook_func(
    lambda kind: kind == tuple[str, ...] or get_origin(kind) is _LITERAL, _strictly
)
