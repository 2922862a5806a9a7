"""Filling in missing values from the training rows."""

from typing import ClassVar, Literal

import attrs
import numpy as np

from claret.base.component import parameter
from claret.base.data import Array, Block
from claret.base.preprocessor import LearningPreprocessor

_SCATTERED_GAPS = 0.01
"""Up to this share of the cells, gaps are taken for slips and not for a limit of detection."""
_INTENSITY_RANGE = 3.0
"""Intensities and concentrations span this factor and more; logarithms, ages and weights less."""
_RAW_COUNTS = 1000.0
"""Values that never fall below this are an instrument's counts, however little they vary."""


@attrs.frozen(eq=False)
class Filling:
    """Puts each channel's value from `fills` in its gaps."""

    channelwise: ClassVar[bool] = True
    fills: Array

    def transform(self, block: Block) -> Block:
        gaps = np.isnan(block.values)
        return (
            attrs.evolve(block, values=np.where(gaps, self.fills, block.values))
            if gaps.any()
            else block
        )


@attrs.frozen
class Imputation(LearningPreprocessor):
    """Fills each channel's gaps with one value that is learned from the training rows.

    ``auto`` takes half the minimum for intensities, where a gap means "too low to detect"; the
    minimum where the weaker channels have more gaps, as with their logarithms; and otherwise the
    median. A channel that had no gap in training gets its mean.
    """

    takes_missing = True

    method: Literal["auto", "median", "half-minimum", "minimum", "zero"] = parameter(
        "auto", "What stands in for a missing value."
    )

    def fit(self, training: Block) -> Filling:
        values = training.values
        fills = values.mean(axis=0)
        chosen = np.isnan(fills) | (self.method != "auto")
        if chosen.any():
            ranked = np.sort(values[:, chosen], axis=0)  # NaN comes last
            counts, columns = (~np.isnan(ranked)).sum(axis=0), np.arange(chosen.sum())
            low = ranked[0]
            median = (ranked[(counts - 1) // 2, columns] + ranked[counts // 2, columns]) / 2
            fills[chosen] = median
            method = self.method
            if method == "auto":
                method = _fitting_method(values, fills)
            by_method = {"median": median, "minimum": low, "half-minimum": np.minimum(low / 2, low)}
            fills[chosen] = by_method.get(method, 0)
        return Filling(np.nan_to_num(fills))


def _fitting_method(values: Array, levels: Array) -> Literal["median", "half-minimum", "minimum"]:
    """Judged on the whole table, since a limit of detection narrows the channels that it cuts."""
    gaps, low, high = np.isnan(values).mean(axis=0), np.fmin.reduce(values), np.fmax.reduce(values)
    if gaps.mean() <= _SCATTERED_GAPS:
        return "median"
    intensities = (low >= 0) & ((high > _INTENSITY_RANGE * low) | (low > _RAW_COUNTS))
    if intensities[gaps < 1].mean() > 0.5:
        return "half-minimum"
    ranks = np.argsort(np.argsort(levels)) - (len(levels) - 1) / 2
    # Under no link, this sum has a standard deviation of |gaps| × sd(ranks).
    centered = gaps - gaps.mean()
    weaker_have_more = centered @ ranks < -3 * np.linalg.norm(centered) * ranks.std()
    return "minimum" if weaker_have_more else "median"
