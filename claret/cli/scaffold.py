"""Writes a new plugin package from the templates."""

import keyword
import re
from pathlib import Path

from claret.errors import InputError
from claret.hookspecs import API_VERSION
from claret.io.storage.output import staged
from claret.registry import installed

KINDS = ("classifier", "preprocessor", "statistic", "storage")


def write_package(folder: Path, kind: str) -> str:
    """Create the package, and return the name of its component."""
    import jinja2

    distribution = folder.name.lower().replace("_", "-")
    name, package = distribution.removeprefix("claret-"), distribution.replace("-", "_")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or keyword.iskeyword(package):
        raise InputError(f"{folder.name!r}: use letters, digits and hyphens, as in claret-foo")
    if package in installed().packages or any(f.entry.name == name for f in installed().entries()):
        raise InputError(f"The name {name!r} is taken by an installed plugin. Choose another")
    if folder.exists():
        raise InputError(f"{folder} exists already. Choose another name")
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{package}/__init__.py": "plugin.py",
        f"{package}/{kind}.py": f"{kind}.py",
        f"tests/test_{package}.py": "test.py",
    }
    loader = jinja2.PackageLoader(__package__)
    templates = jinja2.Environment(loader=loader, keep_trailing_newline=True, trim_blocks=True)
    words = {"distribution": distribution, "package": package, "name": name, "kind": kind}
    cls = name.title().replace("-", "")
    with staged(folder, force=False, mark=False) as scratch:
        for file, template in files.items():
            text = templates.get_template(f"{template}.jinja").render(
                words, cls=cls, api=API_VERSION
            )
            (scratch / file).parent.mkdir(parents=True, exist_ok=True)
            (scratch / file).write_text(text, "utf-8")
    return name
