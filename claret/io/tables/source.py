"""A table as a data source: one row per sample."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret.base.component import parameter
from claret.base.data import Array, Block
from claret.base.source import BlockPrediction, DataSource
from claret.errors import InputError, listed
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


@attrs.frozen
class Columns:
    """What a study keeps of its training table."""

    features: tuple[str, ...]
    identifiers: tuple[str, ...]
    unlabeled: int
    extremes: tuple[str, ...] = ()
    """The cells that each hold nearly all of their column's variance."""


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
        (), "A column that is a feature though it looks like an identifier.", command="train"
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
        patients = table.names(group, required=True) if group else None
        columns = memory or self._choose_columns(table, group, patients, len(whole) - len(table))
        return attrs.evolve(
            self.read_new(table, columns),
            labels={self.label: labels},
            patients=patients,
            folds=table.names(self.fold_by, required=True) if self.fold_by else None,
        )

    def read_new(self, part: Path | Table, memory: Columns) -> Block:
        table = part if isinstance(part, Table) else read_table(part)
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
        return columns

    def describe(self, memory: Columns) -> Sequence[str]:
        sentences = [f"The table has {len(memory.features):,} features."]
        if memory.identifiers:
            sentences.append(f"Left out as identifiers: {listed(memory.identifiers)}.")
        if memory.unlabeled:
            sentences.append(f"Rows left out for having no label: {memory.unlabeled:,}.")
        if memory.extremes:
            sentences.append(
                f"Check these values: {listed(memory.extremes, 5)}. Each outweighs all the rest of "
                "its column, which blinds most classifiers to that column."
            )
        return sentences

    def write(
        self, predictions: Sequence[BlockPrediction], memory: Columns, out: Path, report: bool
    ) -> Mapping[str, Any]:
        ((answer,),) = (prediction.answers.values() for prediction in predictions)
        write_table(answer.columns(), out)
        counts = np.bincount(answer.decisions, minlength=len(answer.classes)).tolist()
        return {
            "rows": len(answer.decisions),
            "classifier": answer.classifier,
            "positive": answer.positive,
            "predicted": dict(zip(answer.classes, counts, strict=True)),
            "notes": answer.cautions(),
        }

    def _group(self, table: Table) -> str | None:
        if self.independent and self.group:
            raise InputError("Give --group or --independent, not both")
        if self.independent:
            return None
        group = table.require(self.group) if self.group else table.find("patient", "subject")
        if group is None:
            raise InputError(
                f"{table.name}: no column 'patient' or 'subject'. Name the column of patients "
                "with --group, or give --independent if every row is another patient"
            )
        return group

    def _choose_columns(
        self, table: Table, group: str | None, patients: Array | None, unlabeled: int
    ) -> Columns:
        roles = [self.label, group, self.fold_by, *self.ignore]
        taken = {table.require(name) for name in roles if name}
        wanted = {table.require(name) for name in self.feature}
        free = [column for column in table.columns if column not in taken]
        identifiers = [c for c in free if c not in wanted and _is_identifier(table, c)]
        features = [column for column in free if column not in identifiers]
        if not features:
            raise InputError(f"{table.name}: no column is left as a feature")
        for column in features:
            if not table.is_numeric(column):
                cell = str(table.text(column)[0])
                cause = f"{cell!r} is not a number" if cell else "the value is missing"
                raise table.error(0, column, f"{cause}. If this is no feature, use --ignore")
        values = table.numbers(features)
        whole = np.flatnonzero((values == np.rint(values)).all(axis=0))
        for number in whole if 2 * len(whole) <= len(features) else ():
            if features[number] not in wanted and _numbers_cases(values[:, number], patients):
                raise InputError(
                    f"{table.name}: the column {features[number]!r} has another whole number for "
                    "every row or patient, like an identifier. Give it to --ignore or to --feature"
                )
        return Columns(
            tuple(features), tuple(identifiers), unlabeled, _extremes(table, features, values)
        )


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
