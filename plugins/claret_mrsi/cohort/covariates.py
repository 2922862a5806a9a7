"""A scan's covariates, such as the patient's age, from the columns of cohort.csv."""

from collections.abc import Sequence

import numpy as np

from claret import Array, InputError
from claret.io import read_covariates, read_table
from claret_mrsi.cohort.folder import CohortScan, scan_key


def voxel_covariates(
    scan: CohortScan, names: Sequence[str], voxels: int, required: bool
) -> dict[str, Array]:
    """Each value once per voxel. Those of a scan that the sheet does not list are missing."""
    if scan.sheet is None or not names:
        if names and required:
            raise InputError("--covariate names a column of cohort.csv. There is none")
        return {}
    table = read_table(scan.sheet)
    columns = read_covariates(table, names, {table.find("patient", "subject")}, required)
    row = [*map(scan_key, table.text("scan")), key := scan_key(scan.name)].index(key)
    return {
        name: np.full(voxels, [*values, np.nan if values.dtype.kind == "f" else ""][row])
        for name, values in columns.items()
    }
