"""Whether a new row lies so far outside the training rows that no answer should be given."""

import attrs
import numpy as np

from claret.base.data import Array

_TYPICAL_MARGIN = 3.0
"""How many times further than any training row a row's typical feature may lie. Other units and
other instruments move most features."""
_OVERALL_MARGIN = 10.0
"""The same for all features together. It is wide, as single metabolites vary a hundredfold."""
_SIZE_MARGIN = 5.0
"""How many times smaller than the smallest training row a row may be."""
_FEWEST_FEATURES = 5
"""With fewer, a median and a size vary much from row to row: the median is not judged, and the
size has `_SIZE_MARGIN` squared."""


@attrs.frozen(eq=False)
class TrainingRange:
    """Each feature's mean and deviation, and the extremes of three summaries of a row."""

    mean: Array
    deviation: Array
    typical: float
    """The largest median over the features of a row's |z|."""
    overall: float
    """The largest root mean square of a row's z."""
    size: float
    """The smallest root mean square of a row's values."""

    @classmethod
    def of(cls, values: Array) -> "TrainingRange":
        """From (rows, features), in which NaN marks a missing value."""
        values = np.where(np.isnan(values).all(axis=0), 0, values)
        scale = cls(np.nanmean(values, axis=0), np.nanstd(values, axis=0), 0, 0, 0)
        typical, overall, size = scale._summaries(values)
        return attrs.evolve(
            scale,
            typical=float(np.nanmax(typical, initial=1)),
            overall=float(np.nanmax(overall, initial=1)),
            size=float(np.nanmin(size)),
        )

    def unfamiliar(self, values: Array) -> Array:
        """(rows,) booleans."""
        typical, overall, size = self._summaries(values)
        far = (overall > _OVERALL_MARGIN * self.overall) | (size < self.size / _SIZE_MARGIN**2)
        if len(self.mean) >= _FEWEST_FEATURES:
            far |= (typical > _TYPICAL_MARGIN * self.typical) | (size < self.size / _SIZE_MARGIN)
        return np.asarray(far)

    def _summaries(self, values: Array) -> tuple[Array, Array, Array]:
        varies = self.deviation > 1e-12 * np.abs(self.mean)
        z = np.abs(values - self.mean)[:, varies] / self.deviation[varies]
        z = z if varies.any() else np.zeros((len(values), 1))
        z[np.isnan(z).all(axis=1)] = 0
        values = np.where(np.isnan(values).all(axis=1, keepdims=True), 0, values)
        median = np.nanmedian if np.isnan(z).any() else np.median
        with np.errstate(over="ignore"):
            overall, size = (np.sqrt(np.nanmean(np.square(each), axis=1)) for each in (z, values))
        return median(z, axis=1), overall, size
