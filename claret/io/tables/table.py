"""A table's columns as text or numbers, with errors that name the row and the column."""

import contextlib
import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from claret.base.data import Array
from claret.errors import InputError, listed

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "?"])
_MISSING_AS_TYPED = ("", "NA", "NaN", "nan", "N/A", "#N/A", "?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def tidy(cell: object) -> str:
    """A cell without stray spaces, and without the quote that keeps it text in a spreadsheet."""
    text = " ".join(unicodedata.normalize("NFC", str(cell)).split())
    return re.sub(r"^'(?=[=+@-])", "", text)


def fold_case(name: object) -> str:
    """The form in which a `name` is compared: no stray spaces, no letter case, 7.0 as 7."""
    return _folded(str(name))


@functools.lru_cache(2**18)
def _folded(name: str) -> str:
    text = unicodedata.normalize("NFKC", tidy(name)).casefold()
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def patient_key(name: object) -> str:
    """`fold_case` without leading zeros, since a spreadsheet makes 7 of 007."""
    return re.sub(r"(?<![\d.,])0+(?=\d)", "", fold_case(name))


def numbered(names: Sequence[str]) -> tuple[str, ...]:
    """Names made distinct: the second ``ALB`` becomes ``ALB (2)``."""
    seen, distinct = Counter[str](), []
    for name in names:
        seen[key := fold_case(name)] += 1
        distinct.append(name if seen[key] == 1 else f"{name} ({seen[key]})")
    return tuple(distinct)


def plain_numbers(cells: Array) -> Array | None:
    """Text cells as floats, if each is a number with a decimal point or plainly missing."""
    with contextlib.suppress(ValueError, TypeError):
        filled = [None if cell in _MISSING_AS_TYPED else cell for cell in cells.tolist()]
        return np.asarray(pd.to_numeric(np.array(filled, object)), float)
    return None


@attrs.frozen(eq=False, slots=False)
class Table:
    """Columns are found whatever their letter case. Rows are numbered as a spreadsheet does.

    Attributes:
        name: What to call the table in messages.
        columns: The headings.
    """

    name: str
    columns: tuple[str, ...]
    _cells: Any
    """A DataFrame with the columns' numbers as headings and the rows' as its index."""
    _as_typed: Callable[[int], Any] | None = None
    """Reads a column again as text, so that 007 stays 007."""
    _decimal_comma: bool = False
    roles: Mapping[str, str] = attrs.field(factory=dict)
    """``class`` or ``metadata``, for the columns that the file's layout marks as such."""
    notes: tuple[str, ...] = ()
    """Sentences on how the file was read."""
    samples: Mapping[int, str] | None = None
    """By row number, what to call a row that is none in the file, but a column or a whole file."""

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

    @functools.cached_property
    def _numeric(self) -> tuple[dict[int, int], Array]:
        """The columns that are stored as numbers, as the rows of one array, and which is where."""
        numbers = [n for n, dtype in enumerate(self._cells.dtypes) if dtype.kind in "iufb"]
        values = self._cells.iloc[:, numbers].to_numpy(float, na_value=np.nan)
        return {n: row for row, n in enumerate(numbers)}, np.ascontiguousarray(values.T)

    @functools.cached_property
    def _parsed(self) -> dict[int, tuple[Array, Array]]:
        return {}

    @property
    def rows(self) -> Array:
        """Each row's number in the file."""
        return np.asarray(self._cells.index)

    def find(self, *names: str) -> str | None:
        """The column of the first of these names that there is."""
        for name in names:
            if (number := self._numbers_by_key.get(fold_case(name))) is not None:
                return self.columns[number]
        return None

    def require(self, *names: str) -> str:
        """Like `find`, with an error that lists the columns."""
        if (column := self.find(*names)) is None:
            wanted = " or ".join(map(repr, names))
            raise InputError(f"{self.name}: no column {wanted}. It has: {listed(self.columns)}")
        return column

    def take(self, rows: Array) -> "Table":
        """Some of the rows."""
        return attrs.evolve(self, cells=self._cells.iloc[rows])

    def with_metadata(self, columns: Mapping[str, Array]) -> "Table":
        """With further columns of (rows,) text, which are no features unless they are named."""
        added = pd.DataFrame(dict(enumerate(columns.values(), len(self.columns))), self.rows)
        return attrs.evolve(
            self,
            columns=(*self.columns, *columns),
            cells=pd.concat([self._cells, added], axis=1),
            roles={**self.roles, **dict.fromkeys(columns, "metadata")},
        )

    def error(self, row: int, column: str, cause: str) -> InputError:
        """An error about one cell; `row` counts from 0."""
        if self.samples:
            return InputError(f"{self.name}, {self.samples[self.rows[row]]}, {column!r}: {cause}")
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
        return bool(2 * np.count_nonzero(np.isfinite(values)) >= (np.count_nonzero(filled) or 1))

    def as_numbers(self, column: str) -> Array:
        """A column as (rows,) floats, with NaN for whatever is no number."""
        return self._parse(column)[0]

    def is_whole(self, column: str) -> bool:
        """Whether all of its cells are whole numbers."""
        values = self._parse(column)[0]
        return bool((values == np.rint(values)).all())

    def numbers(self, columns: str | Sequence[str], required: bool = True) -> Array:
        """One column as (rows,) floats, or several as (rows, columns). NaN marks allowed gaps."""
        if not isinstance(columns, str):
            parsed, shape = [self._parse(column) for column in columns], (len(columns), len(self))
            matrix = np.array([values for values, _ in parsed], float).reshape(shape)
            needed = np.array([filled for _, filled in parsed], bool).reshape(shape) | required
            for number in np.flatnonzero((needed & ~np.isfinite(matrix)).any(axis=1)).tolist():
                self.numbers(columns[number], required)  # raises, with the place
            return np.ascontiguousarray(matrix.T)
        values, filled = self._parse(columns)
        if (bad := ~np.isfinite(values) & (filled | required)).any():
            row = int(np.argmax(bad))
            cell = str(self.text(columns)[row])
            cause = f"{cell!r} is not a number" if filled[row] else "the value is missing"
            if filled[row] and re.fullmatch(r"[+-]?\d[\d.,]*", cell):
                cause = f"{cell!r} is ambiguous. Use one decimal mark and no thousands separator"
            raise self.error(row, columns, cause)
        return values.copy()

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
        """The cells as numbers, and which of them are filled."""
        if (number := self._number(column)) not in self._parsed:
            place, stored = self._numeric
            values = stored[place[number]] if number in place else None
            if values is None and not self._decimal_comma:
                values = plain_numbers(self._cells[number].to_numpy(object))
            self._parsed[number] = (
                self._parse_words(column) if values is None else (values, ~np.isnan(values))
            )
        return self._parsed[number]

    def _parse_words(self, column: str) -> tuple[Array, Array]:
        codes, distinct = pd.factorize(self.text(column))
        words = [fold_case(cell).replace("−", "-") for cell in distinct]
        commas = [word for word in words if "," in word]
        unambiguous = not all(THOUSANDS.fullmatch(word) for word in commas)
        if self._decimal_comma or (unambiguous and not any("." in word for word in words)):
            words = [cell.translate({44: ".", 46: ",", 0x2212: "-"}) for cell in distinct]
        values = pd.to_numeric(pd.Series(words, dtype=object), errors="coerce").to_numpy(float)
        filled = np.array([word.casefold() not in MISSING for word in words], bool)
        return values[codes], filled[codes]
