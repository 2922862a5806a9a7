"""What a study keeps of its training table, and the same features from another table."""

from collections.abc import Iterator, Mapping

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import InputError, listed, naming
from claret.io.tables.axis import heading_positions, is_continuous, resample
from claret.io.tables.familiarity import TrainingRange
from claret.io.tables.layouts.transposed import Transposition
from claret.io.tables.table import Table, fold_case


@attrs.frozen
class Columns:
    """What a study keeps of its training table."""

    features: tuple[str, ...]
    """The columns that are measurements or categories."""
    identifiers: tuple[str, ...]
    unlabeled: int
    extremes: tuple[str, ...] = ()
    """The cells that each hold nearly all of their column's variance."""
    bookkeeping: Mapping[str, str] = attrs.field(factory=dict)
    """Columns that were left out for being no measurement, each with what it is."""
    group: str | None = None
    """The column of patients."""
    joined_visits: bool = False
    """Whether names that differ only in a visit's number were taken for one patient."""
    range: TrainingRange | None = None
    """If None, predictions are the bare answers: no identifiers, and no row is unfamiliar."""
    label: str | None = None
    """The column of classes."""
    categories: Mapping[str, tuple[str, ...]] = attrs.field(factory=dict)
    """The values of each feature that is a category."""
    metadata: tuple[str, ...] = ()
    """Columns that describe the samples and are no features."""
    unusable: Mapping[str, str] = attrs.field(factory=dict)
    """Columns that were left out for being empty or free text, each with which."""
    rows_left_out: Mapping[str, int] = attrs.field(factory=dict)
    """By reason, how many labeled rows were not used."""
    missing: Array | None = attrs.field(default=None, eq=False)
    """For each of the `channels`, the share of rows without a value. If None, gaps are refused."""
    means: Array | None = attrs.field(default=None, eq=False)
    """For each of the `channels`, its mean as it was read."""
    emptiest_row: float = 0.0
    """The largest share of missing values in a row."""
    transposition: Transposition | None = None
    """How the table was turned, if its samples were in columns."""
    reading: tuple[str, ...] = ()
    """Sentences on how the file was read. They can name samples."""

    @property
    def measurements(self) -> list[str]:
        """The features that are numbers."""
        return [name for name in self.features if name not in self.categories]

    @property
    def channels(self) -> tuple[str, ...]:
        """The measurements, then ``sex=male`` and the like: 1 if so and 0 if not."""
        indicators = (f"{name}={value}" for name in self.categories for value in self._coded(name))
        return (*self.measurements, *indicators)

    def _coded(self, name: str) -> tuple[str, ...]:
        values = self.categories[name]
        return values[1:] if len(values) == 2 else values

    def values(self, table: Table) -> tuple[Array, list[str]]:
        """A table's (rows, channels) values, NaN where missing, and notes on their reading."""
        numbers, notes = self._measured(table)
        return np.column_stack([numbers, *self._indicators(table)]), notes

    def _measured(self, table: Table) -> tuple[Array, list[str]]:
        names, required = self.measurements, self.missing is None
        found = [table.find(name) for name in names]
        if all(found):
            return table.numbers(names, required), []
        wanted, places = heading_positions(names), heading_positions(table.columns)
        by_place = dict(zip(places.tolist()[::-1], table.columns[::-1], strict=True))
        found = [own or by_place.get(at) for own, at in zip(found, wanted.tolist(), strict=True)]
        if all(found):
            return table.numbers(list(filter(None, found)), required), []
        absent = [n for n, column in enumerate(found) if column is None]
        on_axis, offered = np.isfinite(wanted), np.flatnonzero(np.isfinite(places))
        if not (
            on_axis[absent].all()
            and is_continuous(wanted[on_axis])
            and is_continuous(places[offered])
        ):
            raise InputError(
                f"{table.name}: the study needs the columns {listed(names[n] for n in absent)}"
            )
        values, spectra = np.empty((len(table), len(names))), [table.columns[n] for n in offered]
        values[:, ~on_axis] = table.numbers([names[n] for n in np.flatnonzero(~on_axis)], required)
        measured = table.numbers(spectra, required)
        with naming(table.name):
            values[:, on_axis] = resample(measured, places[offered], wanted[on_axis])
        return values, [
            f"The axis of {len(offered):,} points from {places[offered[0]]:g} to "
            f"{places[offered[-1]]:g} was resampled to that of the training data."
        ]

    def _indicators(self, table: Table) -> Iterator[Array]:
        for name, known in self.categories.items():
            cells = table.names(table.require(name))
            keys = np.array([fold_case(cell) for cell in cells])
            if (new := ~np.isin(keys, ["", *map(fold_case, known)])).any():
                cause = f"{str(cells[new][0])!r} is none of the training data's {listed(known)}"
                raise table.error(int(new.argmax()), name, cause)
            for value in self._coded(name):
                yield np.where(keys == "", np.nan, keys == fold_case(value))

    def sentences(self) -> Iterator[str]:
        """What was taken for features, class and patient, and what was left out."""
        first, last = self.features[0], self.features[-1]
        yield f"The table has {len(self.features):,} features, from {first!r} to {last!r}."
        if self.label:
            patient = (
                f"the patient is {self.group!r}" if self.group else "each row is another patient"
            )
            yield f"The class is {self.label!r}, and {patient}."
        yield from self.reading
        if self.categories:
            kinds = (f"{name} ({len(values)} values)" for name, values in self.categories.items())
            yield f"Features that are categories: {listed(kinds)}."
        if self.missing is not None and self.missing.any():
            yield (
                f"Missing values: {100 * self.missing.mean():.2g}% of the cells, in "
                f"{np.count_nonzero(self.missing):,} features. Each training set imputes its own."
            )
        if self.metadata:
            yield f"Metadata, and no features: {listed(self.metadata)}."
        if self.identifiers:
            yield f"Left out as identifiers: {listed(self.identifiers)}."
        if self.unusable:
            yield f"Left out: {listed(f'{name} ({why})' for name, why in self.unusable.items())}."
        if self.bookkeeping:
            kinds = (f"{column} ({kind})" for column, kind in self.bookkeeping.items())
            yield (
                f"Left out, since they can give the class away: {listed(kinds)}. Only a real "
                "measurement belongs among the features, where --feature puts it."
            )
        if self.joined_visits:
            yield f"Names in {self.group!r} that differ only in a visit's number are one patient."
        if self.unlabeled:
            yield f"Rows left out for having no label: {self.unlabeled:,}."
        for reason, count in self.rows_left_out.items():
            yield f"Rows left out for {reason}: {count:,}."
        if self.extremes:
            yield (
                f"Check these values: {listed(self.extremes, 5)}. Each outweighs all the rest of "
                "its column, which blinds most classifiers to that column."
            )
