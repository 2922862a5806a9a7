"""The one reader of CSV, TSV and xlsx files, as people, spreadsheets and instruments save them."""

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

import attrs
import charset_normalizer
import numpy as np
import pandas as pd

from claret.base.data import Array
from claret.errors import InputError, listed, reading
from claret.io.tables.headings import NUMBER, Headings, heading_row
from claret.io.tables.suffixes import WORKBOOK_SUFFIXES
from claret.io.tables.table import THOUSANDS, Table, fold_case, numbered, tidy

MOST_BYTES = 2**31
_ROWS_TO_JUDGE_BY = 60
_COLUMNS_TO_JUDGE_BY = 1000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)

csv.field_size_limit(MOST_BYTES - 1)  # under a wrong separator, a whole line is one field


def read_table(path: Path | str, allow_empty: bool = False) -> Table:
    """Read a table, passing over titles, further rows of headings, empty rows and a total.

    Args:
        path: A text file, which may be gzipped, or a workbook, of which the fullest sheet is read.
        allow_empty: Whether a table of headings alone will do.

    Returns:
        The table, with the file's own row numbers.
    """
    table = read_sheets(Path(path))[0].table()
    if not len(table) and not allow_empty:
        raise InputError(f"{path}: there are no rows under the headings")
    return table


def read_text(path: Path) -> str:
    """A file in UTF-8, UTF-16 or Windows-1252, with plain line ends."""
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        data = b"".join(islice(iter(lambda: file.read(2**24), b""), MOST_BYTES // 2**24))
    if len(data) >= MOST_BYTES:
        raise InputError(f"{path}: tables are limited to 2 GiB of text")
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
    match = min(matches, key=lambda each: each.encoding == "cp1252", default=None)  # it fits all
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{path}: this is not UTF-8, UTF-16 or Windows-1252 text. Save it as CSV")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@attrs.frozen(eq=False)
class Worksheet:
    """One sheet of a workbook, before it is known where its headings are."""

    path: Path
    title: str
    cells: Any
    decimal_comma: bool = False

    def top(self) -> list[list[str]]:
        """The first rows as text."""
        rows = self.cells.to_numpy()[:_ROWS_TO_JUDGE_BY]
        return [["" if pd.isna(cell) else tidy(cell) for cell in row] for row in rows]

    def grid(self) -> Array:
        """All (rows, columns) cells as text."""
        return np.asarray(np.frompyfunc(str, 1, 1)(self.cells.fillna("").to_numpy(object)))

    def table(self, number_repeats: bool = False) -> Table:
        """With a row per record. Headings that repeat are refused, or else numbered."""
        with reading(self.path, "a table"):
            headings = Headings.of(self.path, self.top())
            body = self.cells.iloc[headings.end :].infer_objects()
            return _table(self.path, headings, body, 1, number_repeats)


@attrs.frozen(eq=False)
class TextSheet:
    """A text file, before it is known where its headings are."""

    path: Path
    text: str
    separator: str
    rows: list[list[str]]
    title: str = ""

    @classmethod
    def of(cls, path: Path) -> "TextSheet":
        text = read_text(path)
        if "```" in text:  # a table that was copied from Markdown with its fence
            text = re.sub(r"^```\w*$", "", text, flags=re.MULTILINE)
        lines = text.split("\n", _ROWS_TO_JUDGE_BY)[:_ROWS_TO_JUDGE_BY]
        lines = [line + "\n" for line in lines]
        splits = {mark: _split(lines, mark) for mark in ";\t,|"}
        separator = max(splits, key=lambda mark: _regularity(splits[mark]))
        if 2 * _regularity(splits[separator]) < len(lines) and _is_spaced(lines, splits[separator]):
            separator, splits[" "] = " ", _split(lines, " ")
        return cls(path, text, separator, _with_corner(splits[separator], lines, separator))

    @property
    def decimal_comma(self) -> bool:
        return _has_decimal_comma(
            self.rows[heading_row(self.path, self.rows) + 1 :], self.separator
        )

    def top(self) -> list[list[str]]:
        """The first rows as text."""
        return self.rows

    def grid(self) -> Array:
        """All (rows, columns) cells as text."""
        with reading(self.path, "a table"):
            rows = _split(io.StringIO(self.text).readlines(), self.separator)
        header = heading_row(self.path, self.rows)
        rows[header] = self.rows[header]
        width = max(map(len, rows))
        return np.array([row + [""] * (width - len(row)) for row in rows], object)

    def table(self, number_repeats: bool = False) -> Table:
        """With a row per record. Headings that repeat are refused, or else numbered."""
        with reading(self.path, "a table"):
            return self._table(number_repeats)

    def refuse_truncation(self) -> None:
        """A last line that breaks off, among full ones, would pass for a row with gaps."""
        (last,) = _split([self.text.rpartition("\n")[2]], self.separator)
        widths = {len(row) for row in self.rows[len(self.rows) // 2 : -1] if any(row)}
        if len(widths) == 1 and 1 < len(last) < min(widths) and any(map(NUMBER.match, last)):
            raise InputError(
                f"{self.path}: the last line has {len(last)} of {min(widths)} cells. "
                "The file seems to be cut off; copy or save it again"
            )

    def _table(self, number_repeats: bool) -> Table:
        headings, data = Headings.of(self.path, self.rows), self.text.encode()
        width, named = max(map(len, self.rows[headings.row :])), len(headings.names)
        is_full = [len(row) for row in self.rows[headings.end :][:1]] == [width]
        decimal_comma = _has_decimal_comma(self.rows[headings.end :], self.separator)

        def parse(**options: Any) -> Any:
            return pd.read_csv(
                io.BytesIO(data),
                sep=r"\s+" if self.separator == " " else self.separator,
                skiprows=headings.end,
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
            # pandas can read one column alone only where the first row has all of its cells.
            alone = [kept[column]] if is_full else None
            typed = parse(dtype={kept[column]: object}, usecols=alone)[kept[column]]
            return typed.set_axis(typed.index + headings.end + 1)

        cells = parse().copy()  # joins the columns into a few arrays
        if (overlong := cells.iloc[:, named:].notna().any(axis=1)).any():
            raise InputError(
                f"{self.path}, row {overlong.argmax() + headings.end + 1}: there are more cells "
                f"than headings. Put quotes around a cell that holds {self.separator!r}"
            )
        kept = _kept_columns(headings.names, cells)
        how = {"as_typed": as_typed, "decimal_comma": decimal_comma}
        return _table(self.path, headings, cells, headings.end + 1, number_repeats, **how)


Sheet = Worksheet | TextSheet


def read_sheets(path: Path) -> list[Sheet]:
    """A workbook's sheets, the fullest first; or a text file as one sheet."""
    with reading(path, "a table"):
        if path.suffix.lower() not in WORKBOOK_SUFFIXES:
            return [TextSheet.of(path)]
        options = {"header": None, "dtype": object, "keep_default_na": False, "na_values": [""]}
        sheets = pd.read_excel(path, sheet_name=None, engine="openpyxl", **options)
    counts = {title: int(cells.notna().to_numpy().sum()) for title, cells in sheets.items()}
    fullest, *others = sorted(sheets, key=lambda title: -counts[title])
    titles = [fullest, *(title for title in others if counts[title])]
    return [Worksheet(path, title, sheets[title]) for title in titles]


def sheet_named(sheets: Sequence[Sheet], title: str) -> Sheet:
    """The sheet with this title, in any letter case."""
    for sheet in sheets:
        if fold_case(sheet.title) == fold_case(title):
            return sheet
    known = listed(sheet.title for sheet in sheets) or "none"
    raise InputError(f"{sheets[0].path}: there is no sheet {title!r}. It has: {known}")


def _is_spaced(lines: Sequence[str], otherwise: list[list[str]]) -> bool:
    """Whether spaces part the cells, as in R's ``write.table``, and not the words of one column."""
    rows = _split(lines, " ")
    has_cells = any('"' in line for line in lines) or any(
        map(NUMBER.fullmatch, rows[len(rows) // 2])
    )
    return has_cells and _regularity(rows) > max(2 * _regularity(otherwise), 1)


def _with_corner(rows: list[list[str]], lines: Sequence[str], separator: str) -> list[list[str]]:
    """R writes no heading over the rows' names, which leaves its first line one cell short."""
    body = [row for row in rows[1:] if any(row)]
    short = len(body) > 1 and all(len(row) == len(rows[0]) + 1 for row in body)
    if not short or not any(row[-1] for row in body) or len({row[0] for row in body}) < len(body):
        return rows
    # Between commas, unquoted cells could also be one number with a decimal comma.
    return [["", *rows[0]], *rows[1:]] if separator != "," or lines[0].startswith('"') else rows


def _split(lines: Sequence[str], separator: str) -> list[list[str]]:
    lines = [line.strip(" \n") for line in lines] if separator == " " else lines
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _regularity(rows: list[list[str]]) -> int:
    """How many rows have the commonest width above one."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(row))
    return max(widths.values(), default=0)


def _has_decimal_comma(rows: list[list[str]], separator: str) -> bool:
    cells = (cell for row in rows for cell in row[:_COLUMNS_TO_JUDGE_BY])
    found = [match for cell in cells if (match := NUMBER.fullmatch(cell))]
    commas = [match[0] for match in found if match[1] == ","]
    points = [match[0] for match in found if match[1] == "."]
    could_be_thousands = all(THOUSANDS.fullmatch(cell) for cell in commas)
    if separator == ";" and commas and not points:
        return True
    return not could_be_thousands and separator != "," and len(commas) >= len(points) / 10


def _kept_columns(headings: Sequence[str], cells: Any) -> list[int]:
    return [n for n, heading in enumerate(headings) if heading or cells[n].notna().any()]


def _table(
    path: Path, headings: Headings, cells: Any, first_row: int, number_repeats: bool, **how: Any
) -> Table:
    kept = _kept_columns(headings.names, cells)
    cells = cells[kept].set_axis(range(len(kept)), axis=1).set_axis(cells.index + first_row)
    blank = np.ones(len(cells), bool)
    for _, column in cells.items():
        if not blank.any():
            break
        blank[blank] = [pd.isna(cell) or not str(cell).strip() for cell in column[blank]]
    typed = tuple(tidy(headings.names[number]) or f"Unnamed: {number}" for number in kept)
    names, notes = numbered(typed) if number_repeats else typed, headings.notes()
    if repeats := [new for new, old in zip(names, typed, strict=True) if new != old]:
        notes.append(f"Headings that repeat were numbered: {listed(repeats, 5)}.")
    roles = {
        name: headings.roles[n] for name, n in zip(names, kept, strict=True) if n in headings.roles
    }
    cells = cells[~blank] if blank.any() else cells
    table = Table(str(path), names, cells, roles=roles, notes=tuple(notes), **how)
    return table.take(np.arange(len(table) - 1)) if _sums_up(cells) else table


def _sums_up(cells: Any) -> bool:
    """Whether the last row is named a total or mean, and most of its numbers are just that."""
    last = cells.iloc[-1].dropna() if len(cells) > 2 else []
    if not any(isinstance(cell, str) and _SUMMARY.fullmatch(cell.strip()) for cell in last):
        return False
    numbers = cells[last.index].select_dtypes("number").to_numpy(float)
    others = np.nansum(numbers[:-1], axis=0)
    fits = np.isclose(numbers[-1], [others, others / (len(cells) - 1)], rtol=1e-3, atol=0.005)
    return bool(2 * fits.sum(axis=1).max() > numbers.shape[1] > 0 and numbers[-1].any())
