"""CSV output in which users' text stays text when a spreadsheet opens it."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

_FORMULA = re.compile(r"\s*([=@]|[+-](?![\d.]*(e[+-]?\d+)?$))|[\t\r]", re.IGNORECASE)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_CELLS_AT_ONCE = 100_000


def csv_text(table: Any) -> str:
    """A `table`, which is a DataFrame or anything that makes one, as CSV."""
    return "".join(_text(_guarded(table), ","))


def write_table(table: Any, path: Path) -> None:
    """Write a table in which users' text stays text in a spreadsheet.

    Args:
        table: A DataFrame, or anything that makes one.
        path: It gets CSV, or by its ending TSV or xlsx; gzipped for ``.gz``.
    """
    if path.suffix.lower() == ".xlsx":
        _guarded(table).to_excel(path, index=False, engine="openpyxl")
        return
    separator = "\t" if ".tsv" in path.name.lower() else ","
    with gzip.open(path, "wb", 1) if path.suffix.lower() == ".gz" else path.open("wb") as file:
        file.writelines(part.encode() for part in _text(_guarded(table), separator))


def _guarded(table: Any) -> Any:
    frame = pd.DataFrame(table).rename(columns=_as_text)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(_as_text)
    return frame


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _text(frame: Any, separator: str) -> Iterator[str]:
    """Several times as fast as pandas's own writer, which formats one number at a time."""
    yield separator.join(map(_quoted, frame.columns)) + "\n"
    columns = [column.to_numpy() for _, column in frame.items()]
    step = _CELLS_AT_ONCE // (len(columns) + 1) + 1
    for start in range(0, len(frame), step):
        rows = zip(*(_cells(column[start : start + step]) for column in columns), strict=True)
        yield "".join([(separator.join(row) or '""') + "\n" for row in rows])


def _cells(values: Any) -> list[str]:
    """Numbers as their shortest exact text. What is missing is empty."""
    if values.dtype.kind in "iuf" and values.dtype != np.float16 and not np.isinf(values).any():
        native = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
        text = orjson.dumps(native, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        return text[1:-1].replace("null", "").split(",")
    return list(map(_quoted, np.where(pd.isna(values), "", values.astype(object))))


def _quoted(cell: object) -> str:
    text = str(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
