"""Joining a table of metadata to the data by the samples' names."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import InputError, listed
from claret.io.tables.table import Table, fold_case, patient_key

_ENDING = r"(\.(txt|csv|tsv|dat|dpt|xy|asc|prn|jdx|dx|jcm|raw|mzml|mzxml|cdf|d|wiff|cel))"
_AROUND = re.compile(rf"^lfq intensity |{_ENDING}( peak (area|height))?$")


def _without_format(name: str) -> str:
    """Less what programs add to a sample's name, such as the ending of its file."""
    return _AROUND.sub("", fold_case(name).replace("\\", "/"))


def _as_r_would(name: str) -> str:
    """R makes ``X01.a`` of ``01-a``, and a spreadsheet ``7`` of ``007``."""
    last = _without_format(name).rpartition("/")[2]
    return patient_key(re.sub(r"[\W_]+", "_", re.sub(r"^x(?=\d)", "", last)))


_KEYS: Sequence[Callable[[str], str]] = (fold_case, _without_format, _as_r_would)


@attrs.frozen(eq=False)
class Match:
    """Which row of the metadata belongs to each of some names."""

    column: str
    rows: Array
    """−1 for a name that the metadata lack."""

    @property
    def distinct(self) -> int:
        return len(set(self.rows.tolist()) - {-1})


class Metadata:
    """A table about samples, in which any column may be the one that names them."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._indexes = []
        for column in table.columns[:100]:
            cells = table.names(column).tolist()
            for key in _KEYS:
                keys = [key(cell) for cell in cells]
                counts = Counter(keys)
                if 2 * len(counts) > len(keys):
                    index = {name: row for row, name in enumerate(keys) if name}
                    self._indexes.append((column, key, index))

    def match(self, names: Sequence[str]) -> Match:
        """By the column that has most of the names, under the strictest comparison that does."""
        keys = {key: [key(name) for name in names] for key in _KEYS}
        matches = (
            Match(column, np.array([index.get(name, -1) for name in keys[key]], int))
            for column, key, index in self._indexes
        )
        return max(matches, key=lambda m: m.distinct, default=Match("", np.full(len(names), -1)))

    def match_column(self, data: Table) -> tuple[str, Match]:
        """The data's column that names its samples as the metadata do.

        Numbers match by chance, so a column of them counts only under the metadata's own heading
        or as the first one. Row numbers lose against names.
        """
        found = {}
        for number, column in enumerate(data.columns):
            shared = self.table.find(column)
            if number == 0 or shared or column in data.roles or not data.is_numeric(column):
                match = self.match(data.names(column).tolist())
                named, alike = not data.is_numeric(column), shared == match.column
                counts_rows = not named and column.startswith("Unnamed: ")
                if named or alike or (number == 0 and match.column == self.table.columns[0]):
                    large = 2 * match.distinct > min(len(data), len(self.table))
                    found[large, not counts_rows, named, match.distinct, alike, -number] = (
                        column,
                        match,
                    )
        return found[max(found)] if found else ("", self.match([""] * len(data)))

    def join(self, data: Table, column: str, match: Match) -> Table:
        """`data` with the metadata's other columns, empty for samples that those lack."""
        self._refuse_conflicts(match)
        known, added = match.rows >= 0, {}
        for name in self.table.columns:
            cells = np.where(known, self.table.text(name)[match.rows], "")
            if not data.find(name):
                added[name] = cells
        notes = [f"The metadata were joined by {match.column!r}."]
        if not known.all():
            notes.append(f"Not in the metadata: {listed(data.text(column)[~known], 5)}.")
        if unused := len(self.table) - match.distinct:
            notes.append(f"Rows of the metadata that have no data: {unused:,}.")
        joined = data.with_metadata(added)
        shared = [own for name in self.table.columns if (own := data.find(name))]
        roles = {**joined.roles, **dict.fromkeys([column, *shared], "metadata")}
        return attrs.evolve(joined, roles=roles, notes=(*data.notes, *notes))

    def _refuse_conflicts(self, match: Match) -> None:
        names = self.table.names(match.column)
        counts = Counter(names.tolist())
        for name in (name for name in names[match.rows[match.rows >= 0]] if counts[name] > 1):
            rows = np.flatnonzero(names == name)
            if any(len(set(self.table.names(each)[rows])) > 1 for each in self.table.columns):
                raise InputError(
                    f"{self.table.name}, rows {listed(self.table.rows[rows])}: the sample "
                    f"{str(name)!r} is described more than once, and differently"
                )
