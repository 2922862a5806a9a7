"""The one reader of CSV, TSV and xlsx files, as people and spreadsheets save them."""

import csv
import functools
import gzip
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from claret.errors import InputError, reading
from claret.io.tables.table import THOUSANDS, Table, tidy

MOST_BYTES = 2**31
_ROWS_TO_JUDGE_BY = 60
_NUMBER = re.compile(r"[+-]?\d*([.,]?)\d+(e[+-]?\d+)?", re.IGNORECASE)
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


def read_table(path: Path | str, allow_empty: bool = False) -> Table:
    """Read a table, passing over title rows, empty rows, a total, and empty unnamed columns."""
    path = Path(path)
    with reading(path, "a table"):
        table = _read_workbook(path) if path.suffix.lower() == ".xlsx" else _read_text(path)
    if not len(table) and not allow_empty:
        raise InputError(f"{path}: there are no rows under the headings")
    return table


def _read_workbook(path: Path) -> Table:
    options = {"header": None, "dtype": object, "keep_default_na": False, "na_values": [""]}
    sheets = pd.read_excel(path, sheet_name=None, engine="openpyxl", **options)
    cells = max(sheets.values(), key=lambda sheet: sheet.count().sum())
    top = [["" if pd.isna(cell) else tidy(cell) for cell in row] for row in cells.values[:60]]
    header = _heading_row(path, top)
    return _table(path, top[header], cells.iloc[header + 1 :].infer_objects(), first_row=1)


def _read_text(path: Path) -> Table:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        data = b"".join(islice(iter(lambda: file.read(2**24), b""), MOST_BYTES // 2**24))
    if len(data) >= MOST_BYTES:
        raise InputError(f"{path}: tables are limited to 2 GiB of text")
    lines = list(islice(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig"), _ROWS_TO_JUDGE_BY))
    if b"\0" in data:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as CSV in UTF-8")
    separator = max(";\t,|", key=lambda mark: _regularity(_split(lines, mark)))
    top = _split(lines, separator)
    header = _heading_row(path, top)
    width = max(map(len, top[header:]))
    decimal_comma = _has_decimal_comma(top[header + 1 :], separator)

    def parse(**options: Any) -> Any:
        return pd.read_csv(
            io.BytesIO(data),
            encoding="utf-8-sig",
            sep=separator,
            skiprows=header + 1,
            names=range(width),
            index_col=False,
            decimal="," if decimal_comma else ".",
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            **options,
        )

    @functools.cache
    def as_typed(column: int) -> Any:
        typed = parse(dtype={kept[column]: object})[kept[column]]
        return typed.set_axis(typed.index + header + 2)

    headings = top[header] + [""] * (width - len(top[header]))
    cells = parse()
    if (overlong := cells.iloc[:, len(top[header]) :].notna().any(axis=1)).any():
        raise InputError(
            f"{path}, row {overlong.argmax() + header + 2}: there are more cells than headings. "
            f"Put quotes around a cell that holds {separator!r}"
        )
    kept = _kept_columns(headings, cells)
    return _table(path, headings, cells, header + 2, as_typed=as_typed, decimal_comma=decimal_comma)


def _split(lines: Sequence[str], separator: str) -> list[list[str]]:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _regularity(rows: list[list[str]]) -> int:
    """How many rows have the commonest width above one."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(row))
    return max(widths.values(), default=0)


def _heading_row(path: Path, rows: list[list[str]]) -> int:
    """The first row that is about as full as the table, which a title or a key and value is not."""
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        raise InputError(f"{path}: the file holds no table")
    usual = int(np.percentile([count for count in filled if count], 75, method="higher"))
    enough = usual - 1 if usual > 3 else usual
    is_remark = [bool(row) and bool(re.match(r"#\s|#$|sep=", row[0])) for row in rows]
    full = (n for n, count in enumerate(filled) if count >= enough)
    return next((n for n in full if not is_remark[n] or rows[n][0] == "#"), 0)


def _has_decimal_comma(rows: list[list[str]], separator: str) -> bool:
    found = [match for row in rows for cell in row if (match := _NUMBER.fullmatch(cell))]
    commas = [match[0] for match in found if match[1] == ","]
    points = [match[0] for match in found if match[1] == "."]
    could_be_thousands = all(THOUSANDS.fullmatch(cell) for cell in commas)
    if separator == ";" and commas and not points:
        return True
    return not could_be_thousands and separator != "," and len(commas) >= len(points) / 10


def _kept_columns(headings: Sequence[str], cells: Any) -> list[int]:
    return [n for n, heading in enumerate(headings) if heading or cells[n].notna().any()]


def _table(path: Path, headings: Sequence[str], cells: Any, first_row: int, **how: Any) -> Table:
    kept = _kept_columns(headings, cells)
    cells = cells[kept].set_axis(range(len(kept)), axis=1).set_axis(cells.index + first_row)
    blank = np.ones(len(cells), bool)
    for _, column in cells.items():
        if blank.any():
            blank[blank] = [pd.isna(cell) or not str(cell).strip() for cell in column[blank]]
    names = tuple(tidy(headings[number]) or f"Unnamed: {number}" for number in kept)
    table = Table(str(path), names, cells[~blank], **how)
    return table.take(np.arange(len(table) - 1)) if _sums_up(cells[~blank]) else table


def _sums_up(cells: Any) -> bool:
    """Whether the last row is named a total or mean, and most of its numbers are just that."""
    last = cells.iloc[-1].dropna() if len(cells) > 2 else []
    if not any(isinstance(cell, str) and _SUMMARY.fullmatch(cell.strip()) for cell in last):
        return False
    numbers = cells[last.index].select_dtypes("number").to_numpy(float)
    others = np.nansum(numbers[:-1], axis=0)
    fits = np.isclose(numbers[-1], [others, others / (len(cells) - 1)], rtol=1e-3, atol=0.005)
    return bool(2 * fits.sum(axis=1).max() > numbers.shape[1] > 0 and numbers[-1].any())
