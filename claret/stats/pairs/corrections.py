"""Corrections for testing all pairs, through statsmodels."""

import attrs
import numpy as np

from claret.base.comparison import Correction
from claret.base.data import Array


def _adjust(p: Array, method: str) -> Array:
    if len(p) == 1:  # spares the import
        return p
    from statsmodels.stats.multitest import multipletests

    return np.asarray(multipletests(p, method=method)[1])


@attrs.frozen
class Holm(Correction):
    """Step-down; valid under any dependence."""

    def adjust(self, p: Array) -> Array:
        return _adjust(p, "holm")


@attrs.frozen
class Hochberg(Correction):
    """Step-up; a little more powerful, for tests that are not negatively dependent."""

    def adjust(self, p: Array) -> Array:
        return _adjust(p, "simes-hochberg")
