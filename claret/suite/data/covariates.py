"""A covariate as terms of a regression, and as subgroups."""

from itertools import pairwise

import attrs
import numpy as np
import pandas as pd

from claret.base.data import Array

_MOST_CODES = 6
"""So few different numbers are taken for codes of categories."""
_MISSING = "missing"


@attrs.frozen(eq=False)
class Covariate:
    """Each row's subgroup and, of an amount, its value.

    Attributes:
        names: The subgroups: a category's values or an amount's thirds, then "missing".
        groups: (rows,) numbers of the subgroups.
        amounts: (rows,) values with NaN for the missing ones; None for a category.
    """

    names: tuple[str, ...]
    groups: Array
    amounts: Array | None

    @classmethod
    def of(cls, values: Array) -> "Covariate":
        """From floats with NaN, or from text with "", for what is missing."""
        amounts = None
        if values.dtype.kind == "f" and len(np.unique(values[~np.isnan(values)])) > _MOST_CODES:
            amounts = values
            thirds = np.nanquantile(values, [1 / 3, 2 / 3])
            cuts = sorted({float(f"{cut:.3g}") for cut in thirds})
            between = (f"above {low:g}, up to {high:g}" for low, high in pairwise(cuts))
            names = [f"up to {cuts[0]:g}", *between, f"above {cuts[-1]:g}"]
            groups = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
        else:
            groups, levels = pd.factorize(pd.Series(values).replace("", None), sort=True)
            names = [each if isinstance(each, str) else f"{each:g}" for each in levels]
        return cls((*names, _MISSING), np.where(groups < 0, len(names), groups), amounts)

    def terms(self, training: Array) -> Array:
        """(rows, terms), scaled by the `training` rows.

        An amount has its standard score, that squared, and a mark where it is missing. So a model
        can use a class that lies in the middle of the range, as it can with the categories.
        """
        if self.amounts is None:
            return np.asarray(self.groups[:, None] == np.unique(self.groups[training]), float)
        known = self.amounts[training][~np.isnan(self.amounts[training])]
        center, spread = (known.mean(), known.std() or 1) if len(known) else (0, np.inf)
        z = np.nan_to_num((self.amounts - center) / spread)
        return np.column_stack([z, (z**2 - 1) / 4, np.isnan(self.amounts)])
