"""A few numbers per training row, by which a study knows a rounded copy of it."""

import attrs
import numpy as np

from claret.base.data import Array

_FEWEST_SUMS, _MOST_SUMS = 5, 12
_CHANNELS_PER_SUM = 3
"""At least. So no value of a row can be read from its sums."""
_MOST_ROWS = 20_000
_COPY_DISTANCE = 0.03
"""A copy lies this much nearer to its original than to the next row. Another row does so with a
chance of 0.03 to the power of the data's dimensions."""


@attrs.frozen(eq=False)
class Sketch:
    """For each row, a few sums of its standardized channels, with random signs."""

    mean: Array
    factor: Array
    points: Array

    @classmethod
    def of(cls, values: Array) -> "Sketch | None":
        """None for rows too short to be told apart in this way, and for too many."""
        if np.iscomplexobj(values) or not 2 < len(values) <= _MOST_ROWS:
            return None
        filled = np.nan_to_num(values)
        mean, spread = filled.mean(axis=0), filled.std(axis=0)
        varies = spread > 1e-12 * np.abs(mean)
        if varies.sum() < _FEWEST_SUMS * _CHANNELS_PER_SUM:
            return None
        factor = np.random.default_rng(0).choice([-1, 1], len(mean)) / np.where(
            varies, spread, np.inf
        )
        scale = cls(mean, factor, np.empty(0))
        return cls(mean, factor, np.unique(scale._project(values).astype(np.float32), axis=0))

    def near_copies(self, values: Array) -> Array:
        """(rows,) booleans: which rows are all but equal to a training row."""
        from scipy.spatial import KDTree

        nearest, second = KDTree(self.points).query(self._project(values), 2)[0].T
        return np.asarray(nearest < _COPY_DISTANCE * second)

    def _project(self, values: Array) -> Array:
        z = ((np.nan_to_num(values) - self.mean) * self.factor)[:, self.factor != 0]
        sums = min(z.shape[1] // _CHANNELS_PER_SUM, _MOST_SUMS)
        return np.column_stack([z[:, n::sums].sum(axis=1) for n in range(sums)])
