"""What a fit gives, by peaks or by a basis set."""

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from claret import Array

DETECTED = 25.0
"""The χ² that metabolites must explain. Noise seldom reaches it, at any shift and phase."""
_WIDEST_PPM, _WIDEST_HZ = 0.15, 15.0


class Flag(enum.IntEnum):
    """Whether a voxel's numbers can be used, and if not, why."""

    OK = 0
    MASKED = 1
    EMPTY = 2
    NOISE = 3
    BROAD = 4
    MISFIT = 5


def judge(evidence: Array, linewidth_hz: Array, misfit: Array, widest_hz: float) -> Array:
    """The flags of fitted voxels, from the χ² that their metabolites explain."""
    faults = [~(evidence > DETECTED), linewidth_hz > widest_hz, misfit]
    return np.select(faults, [Flag.NOISE, Flag.BROAD, Flag.MISFIT], Flag.OK).astype(np.uint8)


def widest_proton_line_hz(frequency_mhz: float) -> float:
    """Beyond this, choline and creatine are one peak."""
    return max(_WIDEST_PPM * frequency_mhz, _WIDEST_HZ)


def voigt_width(lorentz_hz: Array, gauss_hz2: Array) -> Array:
    """The full width at half height (Olivero and Longbothum, JQSRT 17, 1977)."""
    return np.asarray(0.5346 * lorentz_hz + np.sqrt(0.2166 * lorentz_hz**2 + gauss_hz2))


def on_grid(values: Array, chosen: Array, fill: float = np.nan) -> Array:
    """The rows of the chosen voxels, put into their places."""
    whole = np.full((*chosen.shape, *values.shape[1:]), fill, values.dtype)
    whole[chosen] = values
    return whole


@attrs.frozen(eq=False)
class Curves:
    """The real part of one voxel's phased spectrum. The fit includes the baseline."""

    ppm: Array
    measured: Array
    fitted: Array
    baseline: Array


@attrs.frozen(eq=False)
class Quantification:
    """Maps on the scan's grid. Voxels that are masked or empty hold NaN."""

    names: tuple[str, ...]
    amplitudes: Array
    """(x, y, z, name)."""
    covariance: Array
    """(x, y, z, name, name): the Cramér–Rao bound, with what the priors add to the information."""
    flags: Array
    snr: Array
    linewidth_hz: Array
    shift_ppm: Array
    phase_deg: Array
    curves: Callable[[int], Curves]
    """The spectra of the n-th fitted voxel; see `curves_at`."""
    unit_signals: Mapping[str, float]
    """The amplitude of a name whose every proton gives a signal of 1, where that is known."""
    reference: str | None = None
    unit: str = "arbitrary units"
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> Array:
        return np.asarray(self.flags == Flag.OK)

    def amplitude(self, name: str) -> Array:
        return self.amplitudes[..., self.names.index(name)]

    def sd(self, name: str) -> Array:
        """The amplitude's standard deviation. The 95% interval reaches 1.96 times as far."""
        place = self.names.index(name)
        return np.sqrt(self.covariance[..., place, place])

    def ratio(self, name: str, reference: str) -> tuple[Array, Array]:
        """The ratio and its standard deviation; NaN where flagged or the reference is not seen."""
        seen = self.ok & (self.amplitude(reference) > 2 * self.sd(reference))
        below = np.where(seen, self.amplitude(reference), np.nan)
        ratio = self.amplitude(name) / below
        shared = self.covariance[..., self.names.index(name), self.names.index(reference)]
        variance = self.sd(name) ** 2 - 2 * ratio * shared + (ratio * self.sd(reference)) ** 2
        return ratio, np.sqrt(variance.clip(0)) / below

    def median(self, values: Array) -> float:
        """A map's median over the usable voxels."""
        known = values[self.ok & np.isfinite(values)]
        return float(np.median(known)) if len(known) else np.nan

    def medians(self) -> list[dict[str, Any]]:
        """For each name, the medians of its amplitude, its ratio and their deviations."""
        rows: list[dict[str, Any]] = []
        for name in self.names:
            maps = {"amplitude": self.amplitude(name), "sd": self.sd(name)}
            if self.reference:
                maps["ratio"], maps["ratio_sd"] = self.ratio(name, self.reference)
            rows.append({"name": name} | {key: self.median(each) for key, each in maps.items()})
        return rows

    def with_sums(self, sums: Mapping[str, Sequence[str]]) -> "Quantification":
        """With further names, each a sum of others."""
        rows = np.array([np.isin(self.names, parts) for parts in sums.values()])
        matrix = np.vstack([np.eye(len(self.names)), *rows])
        units = {n: self.unit_signals[p[0]] for n, p in sums.items() if p[0] in self.unit_signals}
        return attrs.evolve(
            self,
            names=(*self.names, *sums),
            amplitudes=self.amplitudes @ matrix.T,
            covariance=matrix @ self.covariance @ matrix.T,
            unit_signals={**self.unit_signals, **units},
        )

    def curves_at(self, voxel: tuple[int, ...]) -> Curves:
        """The spectrum and the fit of a voxel that is neither masked nor empty."""
        fitted = np.flatnonzero(~np.isin(self.flags, [Flag.MASKED, Flag.EMPTY])).tolist()
        return self.curves(fitted.index(int(np.ravel_multi_index(voxel, self.flags.shape))))
