"""One message with all that a table still needs, and a command to copy."""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from claret.base.data import Array
from claret.errors import InputError, listed
from claret.io.tables import bookkeeping
from claret.io.tables.features import lists_of_names
from claret.io.tables.layouts.arrangement import labeled_samples
from claret.io.tables.patients import column_of_split_patients, is_patient_heading
from claret.io.tables.reader import read_sheets
from claret.io.tables.suffixes import TABLE_SUFFIXES
from claret.io.tables.table import MISSING, Table

_MOST_CLASSES = 8
_LIKELY_CLASS = re.compile(
    r"label|class|diagnos|group|condition|type|status|outcome|tumou?r|disease", re.I
)
_UNLIKELY_CLASS = re.compile(r"sex|gender|time|day|site|batch", re.I)


def what_is_needed(
    origin: Path | Table, table: Table, label: str, given: Mapping[str, object]
) -> InputError:
    """For a table whose classes or patients are not known. `given` are the user's options."""
    needs, options = [], dict(given)
    if not table.find(label):
        candidates = _class_columns(table)
        if isinstance(origin, Path) and origin.is_file() and (rows := _class_rows(origin)):
            candidates = rows
            table = labeled_samples(origin, next(iter(rows)), None, None, None).table
        elif not candidates and "metadata" not in given and (beside := _table_beside(origin)):
            with contextlib.suppress(InputError):  # it may be about other samples
                found = _class_columns(read_sheets(beside)[0].table())
                table = labeled_samples(origin, next(iter(found), label), None, beside, None).table
                candidates, options["metadata"] = found, beside
        shown = listed((f"{name!r} ({listed(some, 4)})" for name, some in candidates.items()), 6)
        needs.append(
            f"no column {label!r}. Name the column of classes with --label. "
            + (f"These could be: {shown}." if shown else f"It has: {listed(table.columns)}.")
        )
        options["label"] = next(iter(candidates), "COLUMN")
        if "metadata" in options and "metadata" not in given:
            needs.append(f"They are in {options['metadata']}: give that with --metadata.")
        elif not candidates:
            needs.append(
                "If the classes are in another table, give that with --metadata. If the label is "
                "a number, give --cutoff."
            )
    if not ({"group", "independent"} & set(given) or table.find("patient", "subject")):
        start = "There is no" if needs else "no"
        if headed := _patient_column(table, table.find(str(options.get("label", label)))):
            how = f'If {headed!r} names the patients, give --group "{headed}".'
            options["group"] = headed
        else:
            how = (
                "Name the column of patients with --group, or give --independent if every row is "
                "another patient."
            )
            options["independent"] = True
        needs.append(f"{start} column 'patient' or 'subject'. {how}")
    message = f"{table.name}: {' '.join(needs)}"
    if isinstance(origin, Path):
        message += f"\nFor example: claret train {_quoted(origin)} -o study.h5{_typed(options)}"
    return InputError(message)


def _patient_column(table: Table, label: str | None) -> str | None:
    if (headed := next(filter(is_patient_heading, table.columns), None)) or label is None:
        return headed
    suspects = lists_of_names(table, [label])
    return column_of_split_patients(table, table.names(label), None, suspects, [label])


def _typed(options: Mapping[str, object]) -> str:
    words = []
    for name, values in options.items():
        for value in values if isinstance(values, tuple) else [values]:
            flag = f" --{name.rstrip('_').replace('_', '-')}"
            words.append(flag if value is True else f"{flag} {_quoted(value)}")
    return "".join(words)


def _quoted(value: object) -> str:
    """Double quotes serve every shell, but leave some signs active in those of Unix."""
    text = str(value)
    if re.search(r'["$`!]', text):
        return "'" + text.replace("'", "'\\''") + "'"
    return text if re.fullmatch(r"[\w./:-]+", text) else f'"{text}"'


def _likeliest_first(found: Mapping[str, list[str]]) -> dict[str, list[str]]:
    def rank(name: str) -> tuple[bool, bool, int]:
        unlikely = _UNLIKELY_CLASS.search(name) or bookkeeping.by_heading(name) == "a batch"
        return bool(unlikely), not _LIKELY_CLASS.search(name), len(found[name])

    return {name: found[name] for name in sorted(found, key=rank)}


def _class_columns(table: Table) -> dict[str, list[str]]:
    found = {}
    for column in dict.fromkeys([*table.columns[:50], *table.columns[-50:]]):
        values = table.as_numbers(column)
        if table.is_numeric(column) and not _are_codes(values):
            continue
        if (
            2
            <= len(names := set(table.names(column).tolist()) - {""})
            <= min(_MOST_CLASSES, len(table) / 2)
        ):
            found[column] = sorted(names)
    return _likeliest_first(found)


def _are_codes(values: Array) -> bool:
    """Small whole numbers for most rows, unlike a metabolite that is rarely found."""
    known = values[np.isfinite(values)]
    return 2 * len(known) > len(values) and bool(np.isin(known, range(-1, _MOST_CLASSES + 1)).all())


def _class_rows(path: Path) -> dict[str, list[str]]:
    """Leading rows that have a name and then a few words, each many times."""
    found = {}
    for row in read_sheets(path)[0].top()[:20]:
        name, *cells = [cell for cell in row if cell.casefold() not in MISSING] or [""]
        words = {cell for cell in cells if re.search(r"[^\W\deE]", cell)}
        if (
            2 <= len(words) == len(set(cells)) <= min(_MOST_CLASSES, len(cells) / 3)
            and len(name) > 1
        ):
            found[name] = sorted(words)
    return _likeliest_first(found)


def _table_beside(origin: Path | Table) -> Path | None:
    if isinstance(origin, Path):
        for file in sorted((origin if origin.is_dir() else origin.parent).iterdir()):
            describes = re.search(r"sample|meta_?data|design|pheno|clinical", file.name, re.I)
            if describes and file != origin and file.name.lower().endswith(TABLE_SUFFIXES):
                return file
    return None
