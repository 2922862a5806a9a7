"""A table as a data source: one row per sample."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret.base.component import parameter
from claret.base.data import Array, Block
from claret.base.source import BlockPrediction, DataSource
from claret.errors import InputError, listed
from claret.io.tables import bookkeeping
from claret.io.tables.familiarity import TrainingRange
from claret.io.tables.patients import is_patient_heading, refuse_split_patients, without_visits
from claret.io.tables.predictions import UNFAMILIAR, prediction_columns
from claret.io.tables.reader import read_table
from claret.io.tables.suffixes import TABLE_SUFFIXES
from claret.io.tables.table import Table, fold_case
from claret.io.tables.writer import write_table

_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|ids|uid|uuid|mrn|identifier|accession)$|^id[\W_]|^unnamed: \d+$|^#$"
    r"|^(index|idx|no\.?|nr\.?|number|name|key)$"
    r"|^(patient|subject|sample|case|record|row|participant|scan|study)"
    r"[\W_]*(id|no\.?|nr\.?|num|number|name|names|code|index)?$)|[a-z](ID|Id)$"
)
_ROUNDED = 1e5
"""From here on, exports with six or seven digits start to lose their decimals."""
_FEWEST_AXIS_POINTS = 10
"""So many measurements are in order by chance in one row of two million."""


@attrs.frozen
class Columns:
    """What a study keeps of its training table."""

    features: tuple[str, ...]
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


@attrs.frozen
class TableSource(DataSource):
    """CSV, TSV or xlsx. Every column that has no other role is a feature."""

    label: str = parameter("label", "The column of classes.", command="train")
    group: str | None = parameter(
        None, "The column of patients.  [default: patient or subject]", command="train"
    )
    independent: bool = parameter(False, "Every row is another patient.", command="train")
    ignore: tuple[str, ...] = parameter((), "A column that is no feature.", command="train")
    feature: tuple[str, ...] = parameter(
        (),
        "A column that is a feature though it looks like an identifier or a batch.",
        command="train",
    )
    fold_by: str | None = parameter(
        None, "A column, such as the site, whose values are the folds.", command="train"
    )

    @classmethod
    def accepts(cls, path: Path) -> bool:
        return path.name.lower().endswith(TABLE_SUFFIXES) and not path.is_dir()

    def read(self, part: Path | Table, memory: Columns | None = None) -> Block:
        whole = part if isinstance(part, Table) else read_table(part)
        if not whole.find(self.label):
            raise InputError(
                f"{whole.name}: no column {self.label!r}. Name the column of classes with --label. "
                f"It has: {listed(whole.columns)}"
            )
        labels = whole.names(self.label)
        table, labels = whole.take(labels != ""), labels[labels != ""]
        if not len(table):
            raise InputError(f"{table.name}: the column {self.label!r} is empty")
        group = self._group(table)
        typed = table.names(group, required=True) if group else None
        patients = None if typed is None else without_visits(typed)
        self._check_patients(table, labels, group, patients)
        columns = memory or attrs.evolve(
            self._choose_columns(table, group, labels, patients),
            unlabeled=len(whole) - len(table),
            joined_visits=patients is not typed,
        )
        return attrs.evolve(
            self._block(table, columns),
            labels={self.label: labels},
            patients=patients,
            folds=table.names(self.fold_by, required=True) if self.fold_by else None,
        )

    def read_new(self, part: Path | Table, memory: Columns) -> Block:
        table = part if isinstance(part, Table) else read_table(part)
        block = self._block(table, memory)
        if memory.range is None:
            return block
        group = (memory.group and table.find(memory.group)) or table.find("patient", "subject")
        known = {table.find(name) for name in (*memory.identifiers, group or "")}
        features = {table.find(name) for name in memory.features}
        identifiers = {
            column: table.text(column)
            for column in table.columns
            if column not in features
            and (column in known or is_patient_heading(column) or _is_identifier(table, column))
        }
        notes = []
        if _starts_with_axis(block.values, identifiers):
            notes.append(f"Row {table.rows[0]} was taken for a second row of headings.")
            block = block.take(np.arange(1, len(table)))
            identifiers = {name: cells[1:] for name, cells in identifiers.items()}
        rows = table.rows[len(table) - len(block.values) :]
        if not identifiers and (notes or (np.diff(rows) > 1).any()):
            identifiers = {"row": rows}
        found = {"identifiers": identifiers, "group": group, "notes": notes}
        return attrs.evolve(block, meta={**block.meta, **found})

    def _block(self, table: Table, memory: Columns) -> Block:
        if absent := [name for name in memory.features if not table.find(name)]:
            raise InputError(f"{table.name}: the study needs the columns {listed(absent)}")
        return Block(
            table.numbers(memory.features),
            channels=memory.features,
            axis=_axis(memory.features),
            positions=table.rows[:, None],
            meta={"columns": memory},
            name=Path(table.name).name,
        )

    def learn(self, blocks: Sequence[Block]) -> Columns:
        columns: Columns = blocks[0].meta["columns"]
        values = np.concatenate([block.values for block in blocks])
        return attrs.evolve(columns, range=TrainingRange.of(values))

    def shareable(self, memory: Columns) -> Columns:
        return attrs.evolve(memory, extremes=())

    def describe(self, memory: Columns) -> Sequence[str]:
        sentences = [f"The table has {len(memory.features):,} features."]
        if memory.identifiers:
            sentences.append(f"Left out as identifiers: {listed(memory.identifiers)}.")
        if memory.bookkeeping:
            kinds = (f"{column} ({kind})" for column, kind in memory.bookkeeping.items())
            sentences.append(
                f"Left out, since they can give the class away: {listed(kinds)}. Only a real "
                "measurement belongs among the features, where --feature puts it."
            )
        if memory.joined_visits:
            sentences.append(
                f"Names in {memory.group!r} that differ only in a visit's number are one patient."
            )
        if memory.unlabeled:
            sentences.append(f"Rows left out for having no label: {memory.unlabeled:,}.")
        if memory.extremes:
            sentences.append(
                f"Check these values: {listed(memory.extremes, 5)}. Each outweighs all the rest of "
                "its column, which blinds most classifiers to that column."
            )
        return sentences

    def tabulate(self, prediction: BlockPrediction, task: str, memory: Columns) -> dict[str, Any]:
        block, answer = prediction.block, prediction.answers[task]
        if memory.range is None:
            return answer.columns()
        identifiers = block.meta.get("identifiers", {})
        patients = identifiers.get(block.meta.get("group"))
        if patients is not None and memory.joined_visits and answer.per_patient:
            patients = without_visits(patients)
            identifiers = {**identifiers, block.meta["group"]: patients}
        unfamiliar = memory.range.unfamiliar(block.values)
        return prediction_columns(answer, identifiers, patients, unfamiliar)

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
                "Check their units and how they were prepared."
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

    def _group(self, table: Table) -> str | None:
        if self.independent and self.group:
            raise InputError("Give --group or --independent, not both")
        if self.independent:
            return None
        group = table.require(self.group) if self.group else table.find("patient", "subject")
        if group is None and (headed := next(filter(is_patient_heading, table.columns), None)):
            raise InputError(
                f"{table.name}: no column 'patient' or 'subject'. If {headed!r} names the "
                f'patients, give --group "{headed}"'
            )
        if group is None:
            self._check_patients(table, table.names(self.label), None, None)
            raise InputError(
                f"{table.name}: no column 'patient' or 'subject'. Name the column of patients "
                "with --group, or give --independent if every row is another patient"
            )
        return group

    def _check_patients(
        self, table: Table, labels: Array, group: str | None, patients: Array | None
    ) -> None:
        roles = [
            self.label,
            group,
            self.fold_by,
            *self.feature,
            *(self.ignore if self.group else ()),
        ]
        cleared = {column for name in roles if name and (column := table.find(name))}
        refuse_split_patients(table, labels, patients, _lists_of_names(table, cleared), cleared)

    def _choose_columns(
        self, table: Table, group: str | None, labels: Array, patients: Array | None
    ) -> Columns:
        roles = [self.label, group, self.fold_by, *self.ignore]
        taken = {table.require(name) for name in roles if name}
        wanted = {table.require(name) for name in self.feature}
        free = [column for column in table.columns if column not in taken]
        identifiers = [c for c in free if c not in wanted and _is_identifier(table, c)]
        unwanted = (column for column in free if column not in wanted and column not in identifiers)
        left_out = {column: kind for column in unwanted if (kind := bookkeeping.by_heading(column))}
        features = [c for c in free if c not in identifiers and c not in left_out]
        if not features:
            raise InputError(f"{table.name}: no column is left as a feature")
        for column in features:
            if not table.is_numeric(column):
                cell = str(table.text(column)[0])
                cause = f"{cell!r} is not a number" if cell else "the value is missing"
                raise table.error(0, column, f"{cause}. If this is no feature, use --ignore")
        values = table.numbers(features)
        suspect = bookkeeping.by_values(features, values, labels, patients)
        left_out |= {column: kind for column, kind in suspect.items() if column not in wanted}
        if all(column in left_out for column in features):
            raise InputError(
                f"{table.name}: no column is left as a feature, since these can give the class "
                f"away: {listed(left_out)}"
            )
        values = values[:, [column not in left_out for column in features]]
        features = [column for column in features if column not in left_out]
        is_whole = (values == np.rint(values)).all(axis=0)
        # Large intensities are whole once they are rounded, in columns like their neighbors.
        largest = np.abs(values[:, ~is_whole]).max(initial=0)
        unlike = is_whole & ((np.median(values, axis=0) < _ROUNDED) | (largest < _ROUNDED))
        for number in np.flatnonzero(unlike) if 2 * is_whole.sum() <= len(features) else ():
            if features[number] not in wanted and _numbers_cases(values[:, number], patients):
                raise InputError(
                    f"{table.name}: the column {features[number]!r} has another whole number for "
                    "every row or patient, like an identifier. Give it to --ignore or to --feature"
                )
        extremes = _extremes(table, features, values)
        return Columns(tuple(features), tuple(identifiers), 0, extremes, left_out, group)


def _lists_of_names(table: Table, passed_over: Collection[str]) -> Iterator[str]:
    """Columns of text or identifiers, and those of whole numbers if most columns are not."""
    columns = [column for column in table.columns if column not in passed_over]
    whole = []
    for column in columns:
        if _IDENTIFIER.search(column) or not table.is_numeric(column):
            yield column
        elif table.is_whole(column):
            whole.append(column)
    yield from whole if 2 * len(whole) <= len(columns) else ()


def _starts_with_axis(values: Array, identifiers: Mapping[str, Array]) -> bool:
    """Whether the first row is a scale such as ppm: nameless, and the only one to rise or fall."""
    if len(values) < 2 or values.shape[1] < _FEWEST_AXIS_POINTS:
        return False
    steps = np.diff(values[:50], axis=1)
    monotone = np.abs(np.sign(steps).sum(axis=1)) == steps.shape[1]
    named = any(cells[0] for cells in identifiers.values())
    return bool(monotone[0] and not monotone[1:].any() and not named)


def _extremes(table: Table, columns: Sequence[str], values: Array) -> tuple[str, ...]:
    gaps = np.abs(values - values.mean(axis=0))
    outweighs = gaps.max(axis=0) ** 2 > 0.9 * np.einsum("rc,rc->c", gaps, gaps)
    return tuple(
        f"{values[row, n]:g} in row {table.rows[row]} of {columns[n]}"
        for n, row in zip(
            np.flatnonzero(outweighs).tolist(), gaps[:, outweighs].argmax(axis=0), strict=True
        )
        if len(np.unique(values[:, n])) > 10
    )


def _is_identifier(table: Table, column: str) -> bool:
    """By its heading, as a running number, or as text that differs in every row."""
    if _IDENTIFIER.search(column):
        return True
    if len(table) < 10:
        return False
    if not table.is_numeric(column):
        cells = table.text(column)
        return len(set(cells)) == len(cells) and not re.match(r"[-+(]?[\d.,]+\b(?!-)", cells[0])
    values = table.numbers(column)
    return bool(np.ptp(values) == len(values) - 1 and (np.diff(np.sort(values)) == 1).all())


def _numbers_cases(values: Array, patients: Array | None) -> bool:
    distinct = len(np.unique(values))
    if distinct < 12 or distinct == len(values) or patients is None:
        return distinct == len(values) >= 20
    return distinct == len(set(patients)) == len(set(zip(patients, values, strict=True)))


def _axis(columns: Sequence[str]) -> Array | None:
    """The headings as a scale, such as ppm, if they are numbers."""
    try:
        return np.array([fold_case(column).replace(",", ".") for column in columns], float)
    except ValueError:
        return None
