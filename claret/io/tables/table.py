"""A table's columns as text or numbers, with errors that name the row and the column."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from claret.base.data import Array
from claret.errors import InputError, listed

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "?"])
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def tidy(cell: object) -> str:
    """A cell without stray spaces, and without the quote that keeps it text in a spreadsheet."""
    text = " ".join(unicodedata.normalize("NFC", str(cell)).split())
    return re.sub(r"^'(?=[=+@-])", "", text)


def fold_case(name: object) -> str:
    """The form in which names are compared: no stray spaces, no letter case, 7.0 as 7."""
    text = unicodedata.normalize("NFKC", tidy(name)).casefold()
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def patient_key(name: object) -> str:
    """`fold_case` without leading zeros, since a spreadsheet makes 7 of 007."""
    return re.sub(r"(?<![\d.,])0+(?=\d)", "", fold_case(name))


@attrs.frozen(eq=False, slots=False)
class Table:
    """Columns are found whatever their letter case. Rows are numbered as a spreadsheet does."""

    name: str
    columns: tuple[str, ...]
    _cells: Any
    """A DataFrame with the columns' numbers as headings and the rows' as its index."""
    _as_typed: Callable[[int], Any] | None = None
    """Reads a column again as text, so that 007 stays 007."""
    _decimal_comma: bool = False

    @classmethod
    def of(cls, frame: Any, name: str = "the table") -> "Table":
        """A DataFrame as a table."""
        cells = frame.set_axis(range(frame.shape[1]), axis=1).reset_index(drop=True)
        return cls(name, tuple(map(tidy, frame.columns)), cells)

    def __attrs_post_init__(self) -> None:
        if twice := [key for key, n in Counter(map(fold_case, self.columns)).items() if n > 1]:
            raise InputError(f"{self.name}: two columns are named {twice[0]!r}")

    def __len__(self) -> int:
        return len(self._cells)

    @functools.cached_property
    def _numbers_by_key(self) -> dict[str, int]:
        return {fold_case(column): number for number, column in enumerate(self.columns)}

    @property
    def rows(self) -> Array:
        """Each row's number in the file."""
        return np.asarray(self._cells.index)

    def find(self, *names: str) -> str | None:
        """The column of the first of these names that there is."""
        found = (self._numbers_by_key.get(fold_case(name)) for name in names)
        return next((self.columns[number] for number in found if number is not None), None)

    def require(self, *names: str) -> str:
        """Like `find`, with an error that lists the columns."""
        if (column := self.find(*names)) is None:
            wanted = " or ".join(map(repr, names))
            raise InputError(f"{self.name}: no column {wanted}. It has: {listed(self.columns)}")
        return column

    def take(self, rows: Array) -> "Table":
        """Some of the rows."""
        return attrs.evolve(self, cells=self._cells.iloc[rows])

    def error(self, row: int, column: str, cause: str) -> InputError:
        """An error about one cell; `row` counts from 0."""
        return InputError(f"{self.name}, row {self.rows[row]}, column {column!r}: {cause}")

    def text(self, column: str) -> Array:
        """A column's cells as typed, less stray spaces."""
        cells = self._cells[number := self._number(column)]
        if self._as_typed and cells.dtype.kind in "iufb":
            typed = self._as_typed(number).loc[cells.index].fillna("")
            return np.strings.strip(np.array(typed.tolist(), str))
        codes, cells = pd.factorize(cells, use_na_sentinel=False)
        tidied = np.array(["" if pd.isna(cell) else tidy(cell) for cell in cells], str)
        return np.asarray(tidied[codes])

    def names(self, column: str, required: bool = False) -> Array:
        """A column of classes or identifiers, each in its most frequent spelling; "" if missing."""
        cells, codes, counts = np.unique(self.text(column), return_inverse=True, return_counts=True)
        keys = [fold_case(cell) for cell in cells]
        spelling = dict.fromkeys(MISSING, "")
        for index in np.argsort(-counts, kind="stable"):
            key = keys[index]
            spelling.setdefault(key, key if key.lstrip("-").isdigit() else str(cells[index]))
        names: Array = np.array([spelling[key] for key in keys], str)[codes]
        if required and (names == "").any():
            raise self.error(int(np.argmax(names == "")), column, "the value is missing")
        return names

    def is_numeric(self, column: str) -> bool:
        """Whether most of its filled cells are numbers."""
        values, filled = self._parse(column)
        return bool(2 * np.isfinite(values).sum() >= max(filled.sum(), 1))

    def is_whole(self, column: str) -> bool:
        """Whether all of its cells are whole numbers."""
        values = self._parse(column)[0]
        return bool((values == np.rint(values)).all())

    def numbers(self, columns: str | Sequence[str], required: bool = True) -> Array:
        """One column as (rows,) floats, or several as (rows, columns). NaN marks allowed gaps."""
        if not isinstance(columns, str):
            matrix = np.empty((len(self), len(columns)))
            for number, column in enumerate(columns):
                matrix[:, number] = self.numbers(column, required)
            return matrix
        values, filled = self._parse(columns)
        if (bad := ~np.isfinite(values) & (filled | required)).any():
            row = int(np.argmax(bad))
            cell = str(self.text(columns)[row])
            cause = f"{cell!r} is not a number" if filled[row] else "the value is missing"
            if filled[row] and re.fullmatch(r"[+-]?\d[\d.,]*", cell):
                cause = f"{cell!r} is ambiguous. Use one decimal mark and no thousands separator"
            raise self.error(row, columns, cause)
        return values

    def integers(self, column: str) -> Array:
        """A column of whole numbers."""
        values = self.numbers(column)
        if (bad := (values != np.rint(values)) | (np.abs(values) > 2**53)).any():
            row = int(np.argmax(bad))
            raise self.error(row, column, f"{values[row]:g} is not a whole number of usable size")
        return values.astype(np.int64)

    def _number(self, column: str) -> int:
        return self._numbers_by_key[fold_case(self.require(column))]

    def _parse(self, column: str) -> tuple[Array, Array]:
        cells = self._cells[self._number(column)]
        if cells.dtype.kind in "iufb":
            values = cells.to_numpy(float, na_value=np.nan)
            return values, ~np.isnan(values)
        codes, distinct = pd.factorize(self.text(column))
        words = [fold_case(cell).replace("−", "-") for cell in distinct]
        commas = [word for word in words if "," in word]
        unambiguous = not all(THOUSANDS.fullmatch(word) for word in commas)
        if self._decimal_comma or (unambiguous and not any("." in word for word in words)):
            words = [cell.translate({44: ".", 46: ",", 0x2212: "-"}) for cell in distinct]
        values = pd.to_numeric(pd.Series(words, dtype=object), errors="coerce").to_numpy(float)
        filled = np.array([word.casefold() not in MISSING for word in words], bool)
        return values[codes], filled[codes]
