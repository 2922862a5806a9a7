"""A table as a data source: one row per sample."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from claret.base.component import parameter
from claret.base.data import Array, Block
from claret.base.source import BlockPrediction, DataSource
from claret.errors import InputError
from claret.io.tables.advice import what_is_needed
from claret.io.tables.axis import FEWEST_AXIS_POINTS, heading_positions
from claret.io.tables.classes import class_names, only_classes, refuse_measurement
from claret.io.tables.columns import Columns
from claret.io.tables.covariates import read_covariates
from claret.io.tables.familiarity import TrainingRange
from claret.io.tables.features import choose_columns, is_identifier, lists_of_names, select
from claret.io.tables.layouts.arrangement import Arranged, labeled_samples, new_samples
from claret.io.tables.layouts.spectrum_files import holds_spectra
from claret.io.tables.patients import (
    column_of_split_patients,
    is_patient_heading,
    split_patients_error,
    without_visits,
)
from claret.io.tables.predictions import UNFAMILIAR, prediction_columns
from claret.io.tables.suffixes import TABLE_SUFFIXES
from claret.io.tables.table import Table
from claret.io.tables.writer import write_table

_FURTHER_GAPS = 0.25
"""A row that lacks this share of the features more than any training row did gets no class."""


@attrs.frozen
class TableSource(DataSource):
    """A table or a folder of spectra. Every column that has no other role is a feature."""

    label: str = parameter("label", "The column of classes.", command="train")
    group: str | None = parameter(
        None, "The column of patients.  [default: patient or subject]", command="train"
    )
    independent: bool = parameter(False, "Every row is another patient.", command="train")
    ignore: tuple[str, ...] = parameter(
        (), "A column that is no feature; also a wildcard or range.", command="train"
    )
    feature: tuple[str, ...] = parameter(
        (),
        "A column that is a feature though it looks like an identifier or a batch.",
        command="train",
    )
    fold_by: str | None = parameter(
        None, "A column, such as the site, whose values are the folds.", command="train"
    )
    features: tuple[str, ...] = parameter(
        (), "The features: a heading, a wildcard such as 'M*', or FIRST:LAST.", command="train"
    )
    class_: tuple[str, ...] = parameter(
        (), "Keep only these classes. NAME=A,B joins A and B.", command="train"
    )
    cutoff: float | None = parameter(
        None, "Make two classes of a label that is a number: above this, or not.", command="train"
    )
    metadata: Path | None = parameter(
        None, "A table or sheet about the samples, joined by their names.", command="train"
    )
    sheet: str | None = parameter(
        None, "The workbook's sheet of data.  [default: the fullest]", command="train"
    )
    covariate: tuple[str, ...] = parameter(
        (), "A column such as age or site: no feature, but a rival to them.", command="train"
    )

    @classmethod
    def accepts(cls, path: Path) -> bool:
        is_table = path.name.lower().endswith(TABLE_SUFFIXES) and not path.is_dir()
        return is_table or holds_spectra(path)

    def samples(self, part: Path | Table) -> Arranged:
        """A row per sample, with all metadata. A block's `positions` are among its `rows`."""
        return labeled_samples(part, self.label, self.group, self.metadata, self.sheet)

    def read(self, part: Path | Table, memory: Columns | None = None) -> Block:
        arranged = self._test_samples(part) if memory else self.samples(part)
        whole = arranged.table
        origin = whole if memory else part  # only training data gets a command to copy
        label = self._label(origin, whole)
        named = class_names(whole, label, self.cutoff)
        labels = only_classes(whole, named, self.class_, not memory) if self.class_ else named
        table, labels = whole.take(labels != ""), labels[labels != ""]
        if not len(table):
            raise InputError(f"{table.name}: the column {label!r} is empty")
        refuse_measurement(table, label, labels)
        group = self._group(origin, table, label, labels)
        typed = table.names(group, required=True) if group else None
        patients = None if typed is None else without_visits(typed)
        self._check_patients(table, label, labels, group, patients)
        columns = memory or attrs.evolve(
            self._choose_columns(table, label, group, labels, patients),
            unlabeled=int((named == "").sum()),
            joined_visits=patients is not typed,
            transposition=arranged.transposition,
            reading=whole.notes,
            missing=np.empty(0),
        )
        values, notes = columns.values(table)
        measured = ~np.isnan(values[:, : len(columns.measurements) or None]).all(axis=1)
        left_out = {
            "being of other classes": int((named != "").sum()) - len(table),
            "having no values": int((~measured).sum()),
        }
        if memory is None:
            columns = _with_gaps(columns, values[measured], left_out)
        task = self.label if whole.find(self.label) else label
        block = _block(table, columns, values, notes, new=memory is not None)
        found = {
            "too_empty": block.meta["too_empty"][measured],
            "gaps": float(np.isnan(values).mean()),
            "left_out": {"having no label": int((named == "").sum()), **left_out},
        }
        block = attrs.evolve(
            block,
            meta={**block.meta, **found},
            labels={task: labels},
            patients=patients,
            folds=table.names(self.fold_by, required=True) if self.fold_by else None,
            covariates=read_covariates(table, self.covariate, {label, group}, memory is None),
        )
        return block if measured.all() else block.take(np.flatnonzero(measured))

    def for_validation(self, **options: Any) -> Self:
        """Whichever of `group` and `independent` is given replaces the training's choice."""
        chosen = "group" in options or "independent" in options
        patients = {"group": None, "independent": False} if chosen else {}
        return self.replace(**{"fold_by": None} | patients | options)

    def differences(self, blocks: Sequence[Block], memory: Columns) -> Sequence[str]:
        (block,) = blocks
        notes = list(block.meta["notes"])
        if block.meta["has_gaps"] and memory.missing is not None:
            notes.append(
                f"That is {100 * block.meta['gaps']:.2g}% of the cells, against "
                f"{100 * memory.missing.mean():.2g}% in training."
            )
        left_out = block.meta["left_out"].items()
        return [
            *notes,
            *(f"Rows left out for {why}: {count:,}." for why, count in left_out if count),
        ]

    def unanswered(self, block: Block, memory: Columns) -> Array:
        if memory.range is None:
            return super().unanswered(block, memory)
        return np.asarray(
            memory.range.unfamiliar(block.values) | block.meta.get("too_empty", False)
        )

    def _test_samples(self, part: Path | Table) -> Arranged:
        """A test set may bring its own classes, where the training set had them in metadata."""
        if self.metadata:
            own = labeled_samples(part, self.label, self.group, None, self.sheet)
            if own.table.find(self.label) and (not self.group or own.table.find(self.group)):
                return own
        return self.samples(part)

    def read_new(self, part: Path | Table, memory: Columns) -> Block:
        roles = [name for name in (memory.label, memory.group) if name]
        table = new_samples(part, memory.features, memory.transposition, self.sheet, roles)
        block = _block(table, memory, *memory.values(table), new=True)
        if memory.range is None:
            return block
        group = (memory.group and table.find(memory.group)) or table.find("patient", "subject")
        known = {table.find(name) for name in (*memory.identifiers, group or "")}
        features = {table.find(name) for name in memory.features}
        identifiers = {
            column: table.text(column)
            for column in table.columns
            if column not in features
            and (column in known or is_patient_heading(column) or is_identifier(table, column))
        }
        notes, too_empty = [*table.notes, *block.meta["notes"]], block.meta["too_empty"]
        if second_headings := _starts_with_axis(block.values, identifiers):
            notes.append(f"Row {table.rows[0]} was taken for a second row of headings.")
            block, too_empty = block.take(np.arange(1, len(table))), too_empty[1:]
            identifiers = {name: cells[1:] for name, cells in identifiers.items()}
        rows = table.rows[len(table) - len(block.values) :]
        if not identifiers and (second_headings or table.notes or (np.diff(rows) > 1).any()):
            identifiers = {"row": rows}
        found = {"identifiers": identifiers, "group": group, "notes": notes, "too_empty": too_empty}
        return attrs.evolve(block, meta={**block.meta, **found})

    def learn(self, blocks: Sequence[Block]) -> Columns:
        columns: Columns = blocks[0].meta["columns"]
        values = np.concatenate([block.values for block in blocks])
        notes = (f"{block.name}: {note}" for block in blocks[1:] for note in block.meta["notes"])
        reading = (*columns.reading, *notes)
        return attrs.evolve(columns, range=TrainingRange.of(values), reading=reading)

    def shareable(self, memory: Columns) -> Columns:
        how = memory.transposition and attrs.evolve(memory.transposition, annotations=())
        return attrs.evolve(memory, extremes=(), reading=(), transposition=how)

    def describe(self, memory: Columns) -> Sequence[str]:
        return list(memory.sentences())

    def tabulate(self, prediction: BlockPrediction, task: str, memory: Columns) -> dict[str, Any]:
        block, answer = prediction.block, prediction.answers[task]
        if memory.range is None:
            return answer.columns()
        identifiers = block.meta.get("identifiers", {})
        patients = identifiers.get(block.meta.get("group"))
        if patients is not None and memory.joined_visits and answer.per_patient:
            patients = without_visits(patients)
            identifiers = {**identifiers, block.meta["group"]: patients}
        return prediction_columns(answer, identifiers, patients, self.unanswered(block, memory))

    def write(
        self, predictions: Sequence[BlockPrediction], memory: Columns, out: Path, report: bool
    ) -> Mapping[str, Any]:
        (prediction,) = predictions
        ((task, answer),) = prediction.answers.items()
        write_table(columns := self.tabulate(prediction, task, memory), out)
        counts, meta = Counter(columns["label"]), prediction.block.meta
        notes = [*answer.cautions(), *meta.get("notes", ())]
        if counts[UNFAMILIAR] and UNFAMILIAR not in answer.classes:
            notes.append(
                f"{counts[UNFAMILIAR]:,} rows lie far outside the training data, and get no class. "
                "Check their units, their missing values and how they were prepared."
            )
        if answer.per_patient and memory.group and not meta.get("group"):
            notes.append(
                f"The study judged patients, but this table has no column {memory.group!r}. "
                "Its figures do not hold for these single rows."
            )
        return {
            "rows": len(columns["label"]),
            "classifier": answer.classifier,
            "positive": answer.positive,
            "threshold": answer.threshold and round(answer.threshold, 6),
            "predicted": dict.fromkeys(answer.classes, 0) | counts,
            "notes": notes,
        }

    def _needs(self, part: Path | Table, table: Table, label: str) -> InputError:
        declared = self.parameters()
        given = {
            name: value
            for name, value in self.settings().items()
            if value != declared[name].default
        }
        return what_is_needed(part, table, label, given)

    def _label(self, part: Path | Table, table: Table) -> str:
        """The column of classes: the one named or, by default, the one that the file marks."""
        marked = [column for column, role in table.roles.items() if role == "class"]
        by_default = marked[:1] if self.label == "label" else []
        if (label := table.find(self.label, *by_default)) is None:
            raise self._needs(part, table, self.label)
        return label

    def _group(self, part: Path | Table, table: Table, label: str, labels: Array) -> str | None:
        if self.independent and self.group:
            raise InputError("Give --group or --independent, not both")
        if self.independent:
            return None
        group = table.require(self.group) if self.group else table.find("patient", "subject")
        if group is None:
            if not any(map(is_patient_heading, table.columns)):
                self._check_patients(table, label, labels, None, None)
            raise self._needs(part, table, label)
        return group

    def _check_patients(
        self, table: Table, label: str, labels: Array, group: str | None, patients: Array | None
    ) -> None:
        roles = [label, group, self.fold_by, *self.feature, *(self.ignore if self.group else ())]
        roles += [name for name in self.covariate if not is_patient_heading(name)]
        cleared = {column for name in roles if name and (column := table.find(name))}
        suspects = lists_of_names(table, cleared)
        if column := column_of_split_patients(table, labels, patients, suspects, cleared):
            raise split_patients_error(table, column)

    def _choose_columns(
        self, table: Table, label: str, group: str | None, labels: Array, patients: Array | None
    ) -> Columns:
        taken = {table.require(name) for name in (label, group, self.fold_by) if name}
        taken |= {table.require(name) for name in self.covariate}
        taken |= {column for spec in self.ignore for column in select(table, spec)}
        wanted = {table.require(name) for name in self.feature}
        wanted |= {column for spec in self.features if (column := table.find(spec))}
        if self.features:
            chosen = {column for spec in self.features for column in select(table, spec)}
        else:
            # Where a leading underscore sets the class apart, it marks all that is no feature.
            marked = {c for c in table.columns if c.startswith("_") and label.startswith("_")}
            chosen = set(table.columns) - set(table.roles) - marked
        free = [column for column in table.columns if column not in taken]
        offered = [column for column in free if column in chosen or column in wanted]
        columns = choose_columns(table, offered, wanted, labels, patients, bool(self.features))
        metadata = tuple(column for column in free if column not in chosen and column not in wanted)
        return attrs.evolve(columns, label=label, group=group, metadata=metadata)


def _with_gaps(columns: Columns, values: Array, rows_left_out: Mapping[str, int]) -> Columns:
    gaps = np.isnan(values)
    return attrs.evolve(
        columns,
        missing=gaps.mean(axis=0),
        means=np.nansum(values, axis=0) / np.maximum((~gaps).sum(axis=0), 1),
        emptiest_row=float(gaps.mean(axis=1).max()),
        rows_left_out={reason: count for reason, count in rows_left_out.items() if count},
    )


def _block(table: Table, columns: Columns, values: Array, notes: list[str], new: bool) -> Block:
    """If the training rows had no gap, nothing learned to fill one: `new` rows get their means."""
    gaps = np.isnan(values)
    if new and gaps.any() and columns.missing is not None and columns.means is not None:
        notes = [*notes, f"Missing values, filled in from the training data: {gaps.sum():,}."]
        values = values if columns.missing.any() else np.where(gaps, columns.means, values)
    axis, shares = heading_positions(columns.channels), gaps.mean(axis=1)
    too_empty = (shares > columns.emptiest_row + _FURTHER_GAPS) | (shares == 1)
    return Block(
        values,
        channels=columns.channels,
        axis=axis if np.isfinite(axis).all() else None,
        positions=table.rows[:, None],
        meta={"columns": columns, "notes": notes, "too_empty": too_empty, "has_gaps": gaps.any()},
        name=Path(table.name).name,
    )


def _starts_with_axis(values: Array, identifiers: Mapping[str, Array]) -> bool:
    """Whether the first row is a scale such as ppm: nameless, and the only one to rise or fall."""
    if len(values) < 2 or values.shape[1] < FEWEST_AXIS_POINTS:
        return False
    steps = np.diff(values[:50], axis=1)
    monotone = np.abs(np.sign(steps).sum(axis=1)) == steps.shape[1]
    named = any(cells[0] for cells in identifiers.values())
    return bool(monotone[0] and not monotone[1:].any() and not named)
