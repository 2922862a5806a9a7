"""``claret plugins list``, ``new`` and ``check``."""

import shlex
from pathlib import Path
from typing import Any

import click

from claret.base.component import Component
from claret.cli.frame import Summary, command
from claret.cli.scaffold import KINDS, write_package
from claret.errors import PluginError
from claret.registry import Registered, installed
from claret.suite.parameter_manager import plain
from claret.testing import cases


@command(name="list")
def list_components() -> Summary:
    """Show every component with its origin and parameters, and every broken plugin."""
    components, problems = [], list(installed().problems)
    for found in installed().entries():
        try:
            components.append(_record(found))
        except PluginError as error:
            problems.append(str(error))
    lines = []
    for kind in dict.fromkeys(record["kind"] for record in components):
        lines.append(f"{kind}:")
        for record in (record for record in components if record["kind"] == kind):
            lines.append(f"  {record['name']:22}{record['summary']}  [{record['origin']}]")
            for name, each in record["parameters"].items():
                grid = f" (tuned over {', '.join(map(str, each['grid']))})" if each["grid"] else ""
                lines.append(f"      {name} = {each['default']}{grid}  {each['help']}".rstrip())
    problems = list(dict.fromkeys(problems))
    lines += [f"Problem: {problem}" for problem in problems]
    return Summary({"components": components, "problems": problems}, lines)


def _record(found: Registered) -> dict[str, Any]:
    entry = found.entry
    target = installed().load(entry.kind, entry.name)
    declared = (
        target.parameters() if isinstance(target, type) and issubclass(target, Component) else {}
    )
    parameters = {
        name: {"default": plain(each.default), "grid": plain(each.grid), "help": each.help}
        for name, each in declared.items()
    }
    about = {"kind": entry.kind, "name": entry.name, "summary": entry.summary}
    return about | {"origin": found.origin, "parameters": parameters}


@command()
@click.argument("name")
@click.option("--kind", type=click.Choice(KINDS), default=KINDS[0], show_default=True)
def new(name: str, kind: str) -> Summary:
    """Write a working plugin package into the new folder NAME, such as claret-foo."""
    component = write_package(Path(name), kind)
    steps = [
        f"  pip install -e {shlex.quote(click.format_filename(Path(name).resolve()))}",
        f"  claret plugins check {component}",
    ]
    data = {"folder": name, "kind": kind, "name": component}
    return Summary(data, [f"Wrote {name}, with the {kind} {component!r}. Next:", *steps])


@command()
@click.argument("name")
def check(name: str) -> Summary:
    """Hold the component NAME, or all of the distribution NAME, to its contract.

    The exit status is 1 if a check fails.
    """
    failures = {str(case): case.failure() for case in cases(name)}
    lines = [f"FAIL {case}: {why}" if why else f"ok   {case}" for case, why in failures.items()]
    passed = not any(failures.values())
    checks = [{"check": case, "passed": not why, "message": why} for case, why in failures.items()]
    return Summary({"passed": passed, "checks": checks}, lines, 0 if passed else 1)


plugins = click.Group(
    "plugins", [list_components, new, check], help="List, create and check plugins."
)
