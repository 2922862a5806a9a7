"""CSV output in which users' text stays text when a spreadsheet opens it."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"\s*([=@]|[+-](?![\d.]*(e[+-]?\d+)?$))|[\t\r]", re.IGNORECASE)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _guarded(table: Any) -> Any:
    frame = pd.DataFrame(table).rename(columns=_as_text)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(_as_text)
    return frame


def csv_text(table: Any) -> str:
    """A DataFrame, or anything that makes one, as CSV."""
    return str(_guarded(table).to_csv(index=False, lineterminator="\n"))


def write_table(table: Any, path: Path) -> None:
    """Write CSV, or by the path's ending TSV or xlsx; gzipped for ``.gz``."""
    if path.suffix.lower() == ".xlsx":
        _guarded(table).to_excel(path, index=False, engine="openpyxl")
    else:
        separator = "\t" if ".tsv" in path.name.lower() else ","
        _guarded(table).to_csv(path, sep=separator, index=False, lineterminator="\n")
