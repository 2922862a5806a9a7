"""``claret predict``."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from claret.cli.frame import Output, Summary, command
from claret.cli.options import INPUT
from claret.cli.source_options import given, source_options
from claret.suite.study import Study


@command(output="A CSV file for a table; a folder for scans.")
@click.argument("study", type=INPUT)
@click.argument("data", type=INPUT)
@click.option("--classifier", help="Which of the study's classifiers.  [default: the best]")
@source_options("predict")
def predict(
    study: Path, data: Path, out: Output, classifier: str | None, **options: Any
) -> Summary:
    """Apply a trained STUDY to new DATA of the kind that it was trained on."""
    trained = Study.load(study)
    found = trained.write_predictions(data, out.path, classifier, out.report, **given(options))
    return Summary({**found, "output": out.path}, [*_lines(found), f"Wrote {out.path}"])


def _lines(found: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    """A line per entry. Summaries within the summary, such as those of scans, are indented."""
    for key, value in found.items():
        if isinstance(value, Mapping) and all(isinstance(v, Mapping) for v in value.values()):
            for name, part in value.items():
                yield f"{indent}{name}"
                yield from _lines(part, indent + "  ")
        elif value not in (None, [], ()):
            yield f"{indent}{key.replace('_', ' ').capitalize()}: {_words(value)}"


def _words(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {_words(item)}" for key, item in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return " ".join(map(_words, value)) if isinstance(value, list | tuple) else str(value)
