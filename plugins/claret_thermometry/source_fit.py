"""Pennes's solution for elliptical Gaussian sources, fitted to temperatures.

Place, widths, perfusion, diffusivity and delay are free, so no tissue preset enters.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array
from claret_thermometry.bioheat import deposit_ages
from claret_thermometry.series import EARLIEST_S, LATEST_S, Heating


@attrs.frozen(eq=False)
class Source:
    """A source of heat."""

    x_mm: float
    y_mm: float
    variances_mm2: Array
    """Along x, y, and across the slice."""
    perfusion_per_s: float = 0.003
    diffusivity_mm2_s: float = 0.135
    delay_s: float = 0.0
    power: float = 1.0
    """°C per second at its center."""

    def rise(
        self, x_mm: Array, y_mm: Array, times_s: Array, heating: Heating, blur_mm2: float = 0
    ) -> Array:
        """The temperature that it adds, as (time, x, y)."""
        age, weights = deposit_ages(times_s, heating.delayed(self.delay_s))
        spread = self.variances_mm2[:, None, None] + 2 * self.diffusivity_mm2_s * age
        spread[:2] += blur_mm2
        heights = np.sqrt(self.variances_mm2.prod() / spread.prod(axis=0))
        heights *= self.power * weights * np.exp(-self.perfusion_per_s * age)
        along_x = np.exp(-((x_mm[:, None] - self.x_mm) ** 2) / (2 * spread[0][:, None]))
        along_y = np.exp(-((y_mm - self.y_mm) ** 2) / (2 * spread[1][..., None]))
        return np.asarray((heights[:, None] * along_x) @ along_y)


@attrs.frozen(eq=False)
class SourceFit:
    """Readings on a grid of pixels or larger cells, each with a baseline of its own."""

    readings: Array
    """(time, cell), for the cells that are `used`."""
    used: Array
    x_mm: Array
    y_mm: Array
    times_s: Array
    heating: Heating
    drift_terms: Array
    """(cell, n), orthonormal. Each frame may hold any mixture of them."""
    blur_mm2: float = 0.0
    """The variance that a cell's own width adds."""

    def rise(self, source: Source) -> Array:
        """(time, cell)."""
        rise = source.rise(self.x_mm, self.y_mm, self.times_s, self.heating, self.blur_mm2)
        return rise[:, self.used]

    def residuals(self, sources: Sequence[Source]) -> Array:
        """(time, cell): what neither the sources, nor baselines, nor drift explain."""
        return self.beyond_drift(self.readings - sum(map(self.rise, sources)))

    def refined(self, sources: Sequence[Source]) -> list[Source]:
        """Least squares over all but the powers, which are solved for at each step."""
        from scipy.optimize import least_squares

        values = self.residuals([]).ravel()

        def with_powers(vector: Array) -> tuple[list[Source], Array]:
            rows = vector.reshape(len(sources), -1).tolist()
            shapes = [
                Source(x, y, np.exp(variances), np.exp(perfusion), np.exp(diffusivity), delay)
                for x, y, *variances, perfusion, diffusivity, delay in rows
            ]
            design = np.array([self.beyond_drift(self.rise(shape)).ravel() for shape in shapes])
            powers = np.linalg.lstsq(design @ design.T, design @ values)[0].clip(0)
            fitted = [attrs.evolve(s, power=p) for s, p in zip(shapes, powers, strict=True)]
            return fitted, values - powers @ design

        step_mm = max(np.ptp(at) / max(len(at) - 1, 1) for at in (self.x_mm, self.y_mm))
        widest = (0.6 * max(np.ptp(self.x_mm), np.ptp(self.y_mm), 2)) ** 2
        low = [self.x_mm[0] - 1, self.y_mm[0] - 1, *np.log([0.1, 0.1, 0.1, 1e-5, 0.1]), EARLIEST_S]
        high = [
            self.x_mm[-1] + 1,
            self.y_mm[-1] + 1,
            *np.log([widest, widest, 1e5, 0.05, 0.18]),
            LATEST_S,
        ]
        start = [
            [
                s.x_mm,
                s.y_mm,
                *np.log([*s.variances_mm2, s.perfusion_per_s, s.diffusivity_mm2_s]),
                s.delay_s,
            ]
            for s in sources
        ]
        found = least_squares(
            lambda vector: with_powers(vector)[1],
            np.clip(start, low, high).ravel(),
            bounds=(low * len(sources), high * len(sources)),
            x_scale=[step_mm, step_mm, 0.3, 0.3, 1, 1, 0.3, 1] * len(sources),
            ftol=1e-4,
            max_nfev=25,
        )
        return with_powers(found.x)[0]

    def beyond_drift(self, values: Array) -> Array:
        """(time, cell) values less their baselines and the drift."""
        values = values - values.mean(axis=0)
        return np.asarray(values - values @ self.drift_terms @ self.drift_terms.T)


def half_height_variance(area_mm2: float) -> Array:
    """The three variances of a round Gaussian that is above half its height in such an area."""
    return np.full(3, area_mm2 / (2 * np.pi * np.log(2)))
