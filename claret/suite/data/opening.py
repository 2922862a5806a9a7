"""Input, together with the data source that reads it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from claret.base.source import DataSource
from claret.errors import InputError
from claret.io.tables.source import TableSource
from claret.io.tables.table import Table
from claret.registry import installed


@attrs.frozen(eq=False)
class Data:
    """A path or a table in memory, the `origin`, with the `source` that will read it."""

    source: DataSource
    origin: Path | Table

    def parts(self, labeled: bool) -> Mapping[str, Any]:
        """One handle per block."""
        if isinstance(self.origin, Table):
            return {"table": self.origin}
        return self.source.parts(self.origin, labeled)


def origin_of(data: Any) -> Path | Table:
    """A path, a DataFrame or a (rows, channels) array as something that a source reads."""
    if isinstance(data, Data):
        return data.origin
    if isinstance(data, str | os.PathLike):
        if not Path(data).exists():
            raise InputError(f"{data}: no such file or folder")
        return Path(data)
    return Table.of(data if isinstance(data, pd.DataFrame) else _frame(data))


def open_data(data: Any, **options: Any) -> Data:
    """Say how input is to be read: ``open_data("a.csv", label="diagnosis")``.

    Args:
        data: A path, a DataFrame or `Data`.
        **options: Those of its data source, named as the options of ``claret train``.

    Returns:
        What `TrainTestSuite.run` takes.
    """
    origin = origin_of(data)
    source = data.source if isinstance(data, Data) else _source_for(origin)
    return Data(source.replace(**options), origin)


def from_arrays(features: ArrayLike, labels: ArrayLike, patients: ArrayLike | None) -> Data:
    """Rows in memory.

    Args:
        features: (rows, channels) numbers. A DataFrame keeps its headings.
        labels: (rows,) classes.
        patients: (rows,) names or numbers. Pass None only if every row is another patient.

    Returns:
        What `TrainTestSuite.run` takes.
    """
    frame = _frame(features)
    source = TableSource(independent=patients is None, feature=tuple(frame.columns))
    columns = {"label": labels} if patients is None else {"label": labels, "patient": patients}
    for name, values in columns.items():
        if np.shape(values) != (len(frame),):
            raise InputError(
                f"There are {len(frame)} rows, but {name}s of shape {np.shape(values)}"
            )
    known = pd.DataFrame({name: np.asarray(values) for name, values in columns.items()})
    return Data(source, Table.of(pd.concat([frame, known], axis=1)))


def _frame(features: Any) -> Any:
    if np.ndim(features) != 2:
        raise InputError(f"Features must be (rows, channels), not of shape {np.shape(features)}")
    if isinstance(features, pd.DataFrame):
        return features.rename(columns=str).reset_index(drop=True)
    return pd.DataFrame(np.asarray(features)).rename(columns="x{}".format)


def _source_for(origin: Path | Table) -> DataSource:
    if isinstance(origin, Table):
        return TableSource()
    for cls in installed().working("source").values():
        if cls.accepts(origin):
            source: DataSource = cls()
            return source
    known = "; ".join(found.entry.summary for found in installed().entries("source"))
    raise InputError(f"{origin}: this is no kind of data that CLARET knows. It reads: {known}")
