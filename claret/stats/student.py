"""Intervals and p values from Student's t."""

import math

from scipy import special

from claret.base.comparison import Comparison

TRAINING_INFLATION = 1.5
"""Folds share training patients, so their errors correlate, and the final model is none of the
folds' own. Variances over patients are widened by this factor; docs/statistics.md has the coverage.
"""


def quantile(freedom: float) -> float:
    """The factor on the standard error for a 95% interval."""
    return float(special.stdtrit(freedom, 0.975))


def t_test(metric: str, difference: float, variance: float, freedom: float) -> Comparison:
    """Test a difference against zero. With no variance at all, only the signs can be counted."""
    if variance <= 1e-24:
        p = 0.5**freedom if abs(difference) > 1e-12 else 1.0
        return Comparison(metric, difference, (difference, difference), p)
    error = math.sqrt(variance)
    margin = quantile(freedom) * error
    p = float(2 * special.stdtr(freedom, -abs(difference) / error))
    return Comparison(metric, difference, (difference - margin, difference + margin), p)
