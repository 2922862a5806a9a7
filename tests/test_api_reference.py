"""What the API reference shows: every public function says what it takes and gives."""

import importlib
import inspect
import re
import sys

import attrs
import pytest

import claret

PACKAGES = [
    "claret",
    *(f"claret.{name}" for name in ("cli", "imaging", "io", "report", "runtime", "testing")),
    *sorted(
        name
        for name, origin in claret.installed().packages.items()
        if origin == "claret" and name != "claret"
    ),
]


def public(package):
    module = importlib.import_module(package)
    return {name: getattr(module, name) for name in getattr(module, "__all__", ())}


RETURN_WHAT_THEY_ARE_GIVEN = {"create", "kernel", "parameter"}


def _fields(cls):
    return (
        [field.name for field in attrs.fields(cls) if field.init and not field.inherited]
        if attrs.has(cls)
        else []
    )


def shortcomings(value):
    """A parameter counts as described if the text names it, a field also by its own docstring."""
    if not (inspect.isfunction(value) or inspect.isclass(value)):
        return []
    if not value.__module__.startswith("claret"):
        return []
    text = value.__doc__ or ""
    if inspect.isclass(value):
        source = inspect.getsource(value)
        fields = [name for name in _fields(value) if name[0] != "_" != name[-1]]
        described = {
            name
            for name in fields
            if re.search(
                rf'^    {name}: (.*parameter\(|.*ClassVar|.*(\n {{4,}}[ )].*)*\n    """)',
                source,
                re.M,
            )
        }
        names = [name for name in fields if name not in described]
    else:
        signature = inspect.signature(value)
        names = [name for name in signature.parameters if name != "self"]
        if (
            str(signature.return_annotation) in ("typing.Any", "Any")
            and value.__name__ not in RETURN_WHAT_THEY_ARE_GIVEN
        ):
            return ["its return type"]
    return [name for name in names if not re.search(rf"\b{name}\b", text)] if text else ["all"]


@pytest.mark.parametrize("package", PACKAGES)
def test_public_names_describe_their_parameters(package):
    found = {
        name: missing for name, value in public(package).items() if (missing := shortcomings(value))
    }
    assert not found


if __name__ == "__main__":
    for package in sys.argv[1:] or PACKAGES:
        for name, value in public(package).items():
            if missing := shortcomings(value):
                print(package, name, missing)
