"""Columns such as age and site, which rival the features and are none of them."""

from collections.abc import Collection, Sequence

from claret.base.data import Array
from claret.errors import InputError
from claret.io.tables.bookkeeping import by_heading
from claret.io.tables.table import Table

_MOST_SUBGROUPS = 100


def read_covariates(
    table: Table, names: Sequence[str], roles: Collection[str | None], required: bool
) -> dict[str, Array]:
    """Numbers stay numbers unless the heading says that they name sites or batches.

    Args:
        table: The table that has them.
        names: Their headings.
        roles: The headings of the class and the patient, which are refused.
        required: Whether each must exist and vary, as in training. Else a missing one is skipped.

    Returns:
        By name, a value for each row, as `Block.covariates` takes them.
    """
    found = {}
    for name in names:
        if not (column := table.require(name) if required else table.find(name)):
            continue
        if column in roles:
            raise InputError(f"{column!r} is the class or the patient, and so no covariate")
        is_amount = table.is_numeric(column) and by_heading(column) != "a batch"
        levels = len(set(values := table.names(column)) - {""})
        if required and (levels < 2 or (not is_amount and levels > _MOST_SUBGROUPS)):
            raise InputError(
                f"{table.name}: the covariate {column!r} has {levels} different values. "
                f"It must be an amount, or have 2 to {_MOST_SUBGROUPS} categories"
            )
        found[name] = table.numbers(column, required=False) if is_amount else values
    return found
