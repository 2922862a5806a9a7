"""Where a table's headings are, and the rows of types, roles or units that follow them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs
import numpy as np

from claret.errors import InputError
from claret.io.tables.table import MISSING

NUMBER = re.compile(r"[+-]?\d*([.,]?)\d+(e[+-]?\d+)?", re.IGNORECASE)
_MOST_FURTHER_ROWS = 4
_COLUMNS_TO_JUDGE_BY = 200
_ORANGE_TYPES = frozenset(["", "c", "d", "s", "t", "continuous", "discrete", "string", "time"])
_ORANGE_ROLES = {"class": "class", "c": "class"} | dict.fromkeys(
    ["meta", "m", "ignore", "i", "weight", "w"], "metadata"
)
_ORANGE_PREFIX = re.compile(r"([cmi]?)[CDST]#(.+)")


def heading_row(path: Path, rows: Sequence[Sequence[str]]) -> int:
    """The first row that is about as full as the table, which a title or a key and value is not."""
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        raise InputError(f"{path}: the file holds no table")
    usual = int(np.percentile([count for count in filled if count], 75, method="higher"))
    enough = usual - 1 if usual > 3 else usual
    is_remark = [bool(row) and bool(re.match(r"#\s|#$|sep=", row[0])) for row in rows]
    full = (n for n, count in enumerate(filled) if count >= enough)
    return next((n for n in full if not is_remark[n] or rows[n][0] == "#"), 0)


@attrs.frozen
class Headings:
    """Rows count from 0."""

    names: Sequence[str]
    row: int
    end: int
    """The first row of data."""
    roles: Mapping[int, str]
    """By column, ``class`` or ``metadata``, where the file says so as Orange does."""

    @classmethod
    def of(cls, path: Path, rows: Sequence[Sequence[str]]) -> "Headings":
        """From a file's first rows."""
        row = heading_row(path, rows)
        names, below = list(rows[row]), rows[row + 1 :]
        if _are_orange_rows(below):
            flags = (next(iter(cell.split()), "") for cell in below[1])
            roles = {n: _ORANGE_ROLES[f] for n, f in enumerate(flags) if f in _ORANGE_ROLES}
            return cls(names, row, row + 3, roles)
        roles = {}
        for number, name in enumerate(names):
            if "#" in name and (match := _ORANGE_PREFIX.fullmatch(name)):
                names[number] = match[2]
                roles |= {number: _ORANGE_ROLES[match[1]]} if match[1] else {}
        return cls(names, row, row + 1 + _further_rows(below), roles)

    def notes(self) -> list[str]:
        """A sentence on the rows that were passed over, if any were."""
        first, last = self.row + 2, self.end
        rows = f"Row {last} was" if first == last else f"Rows {first} to {last} were"
        return [f"{rows} taken for further headings."] if first <= last else []


def _are_orange_rows(rows: Sequence[Sequence[str]]) -> bool:
    """A row of types, in which a category may list its values, and one of roles."""
    if len(rows) < 3 or not any(rows[0]):
        return False
    types = all(cell in _ORANGE_TYPES or " " in cell for cell in rows[0])
    roles = all(not cell or cell.split()[0] in _ORANGE_ROLES or "=" in cell for cell in rows[1])
    return types and roles and not {"c", "continuous"}.isdisjoint(rows[0])


def _further_rows(rows: Sequence[Sequence[str]]) -> int:
    """How many leading rows have words and no number over the columns of numbers."""
    rows = [row[:_COLUMNS_TO_JUDGE_BY] for row in rows]
    filled = [row for row in rows if any(row)]
    data = filled[_MOST_FURTHER_ROWS : _MOST_FURTHER_ROWS + 10] or filled[-1:]
    numeric = {n for row in data for n, cell in enumerate(row) if NUMBER.fullmatch(cell)}
    for count, row in enumerate(rows[: _MOST_FURTHER_ROWS + 1]):
        words = [row[n] for n in numeric if n < len(row) and row[n].casefold() not in MISSING]
        # Units are given for some columns only; a first such row must be most of the way across.
        fewest = 1 if count else max(2, len(numeric) / 2)
        if len(words) < fewest or any(re.match(r"[-+−<>(]?[\d.,]+($|[^/\d.,])", w) for w in words):
            return count
    return 0
