"""What a fit gives, by peaks or by a basis set."""

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from claret import Array
from claret_mrsi import Scan
from claret_quantification.excitation import outside_excitation

DETECTED = 25.0
"""The χ² that metabolites must explain. Noise seldom reaches it, at any shift and phase."""
_SEEN = 2.0
"""A metabolite is seen if its amplitude is this many times its standard deviation."""
_WIDEST_PPM, _WIDEST_HZ = 0.15, 15.0
_UNKNOWN_ECHO = (
    "The scan does not state its echo time, on which multiplets such as lactate's and all ratios "
    "depend. Give it with --echo-time."
)


class Flag(enum.IntEnum):
    """Whether a voxel's numbers can be used, and if not, why."""

    OK = 0
    MASKED = 1
    EMPTY = 2
    NOISE = 3
    BROAD = 4
    MISFIT = 5
    OUTSIDE = 6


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
    """The real part of one voxel's phased spectrum. The fit includes the baseline.

    Attributes:
        ppm: The rising axis of the three curves.
        measured: The spectrum without its water.
        fitted: The model.
        baseline: The part of the model that is no reported narrow peak.
    """

    ppm: Array
    measured: Array
    fitted: Array
    baseline: Array


@attrs.frozen(eq=False)
class Quantification:
    """Maps on the scan's grid. Voxels that are masked or empty hold NaN.

    Attributes:
        names: The metabolites, and their sums.
        flags: (x, y, z), the values of `Flag`.
        snr: (x, y, z): the highest metabolite peak over the deviation of the spectrum's noise.
        linewidth_hz: (x, y, z): the full width at half height.
        shift_ppm: (x, y, z): how far the peaks lie above their places.
        phase_deg: (x, y, z): the zero-order phase.
        reference: The denominator of the usual ratios.
        unit: That of the amplitudes.
        notes: What the reader of the results must know.
    """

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
    further_ratios: tuple[str, ...] = ()
    """Such as ``Cho/NAA``."""
    scan: Scan | None = None
    """What was fitted."""
    unscaled: "Quantification | None" = None
    """The fit before it was scaled to water. Ratios are its, so they keep their meaning."""
    method: str = ""
    """How it was fitted: one of `METHODS`, or ``basis``."""
    other_references: Mapping[str, str] = attrs.field(factory=dict)
    """By name, a denominator that it has in place of `reference`."""
    areas: Mapping[str, Mapping[str, float]] = attrs.field(factory=dict)
    """For a basis: the area of each main peak, as a weighted sum of the amplitudes."""

    def of_scan(self, scan: Scan, main: Sequence[str], masked: bool) -> "Quantification":
        """With its scan, and with the voxels flagged that lie outside the excited tissue."""
        signal = np.sum([self.amplitude(name) for name in main], axis=0)
        outside = ~scan.excited if masked else outside_excitation(scan, signal, self.ok)
        outside &= ~np.isin(self.flags, [Flag.MASKED, Flag.EMPTY, Flag.NOISE])
        flags = np.where(outside, Flag.OUTSIDE, self.flags).astype(np.uint8)
        unknown = [_UNKNOWN_ECHO] if scan.echo_time_ms is None else []
        return attrs.evolve(self, flags=flags, scan=scan, notes=(*self.notes, *unknown))

    @property
    def ratios(self) -> list[tuple[str, str]]:
        """The numerator and the denominator of each ratio that is reported."""
        usual = [(n, below) for n in self.names if (below := self.reference_of(n)) and n != below]
        further = [(a, b) for a, _, b in (each.partition("/") for each in self.further_ratios)]
        return list(dict.fromkeys([*usual, *further]))

    def reference_of(self, name: str) -> str | None:
        """The denominator of a metabolite's usual ratio."""
        return self.other_references.get(name, self.reference)

    @property
    def ok(self) -> Array:
        """(x, y, z): where the numbers can be used."""
        return np.asarray(self.flags == Flag.OK)

    def amplitude(self, name: str) -> Array:
        """(x, y, z), in `unit`."""
        return self.amplitudes[..., self.names.index(name)]

    def sd(self, name: str) -> Array:
        """The amplitude's standard deviation. The 95% interval reaches 1.96 times as far."""
        place = self.names.index(name)
        return np.sqrt(self.covariance[..., place, place])

    def ratio(self, name: str, reference: str) -> tuple[Array, Array]:
        """The ratio of two amplitudes as they were fitted, whether or not they are now in mM.

        Returns:
            The ratio and its standard deviation, each (x, y, z), and NaN in flagged voxels. Where
            `is_bound`, the ratio is a lower bound and has no deviation.
        """
        if self.unscaled:
            return self.unscaled.ratio(name, reference)
        below = np.where(self.ok & self._seen(reference), self.amplitude(reference), np.nan)
        ratio = self.amplitude(name) / below
        shared = self.covariance[..., self.names.index(name), self.names.index(reference)]
        variance = self.sd(name) ** 2 - 2 * ratio * shared + (ratio * self.sd(reference)) ** 2
        most = self.amplitude(reference).clip(0) + _SEEN * self.sd(reference)
        bound = self.amplitude(name) / most.clip(1e-300)
        return np.where(self.is_bound(name, reference), bound, ratio), np.sqrt(
            variance.clip(0)
        ) / below

    def is_bound(self, name: str, reference: str) -> Array:
        """(x, y, z): where `name` is seen but `reference` is not, so the ratio is at least this."""
        if self.unscaled:
            return self.unscaled.is_bound(name, reference)
        return np.asarray(self.ok & self._seen(name) & ~self._seen(reference))

    def _seen(self, name: str) -> Array:
        return np.asarray(self.amplitude(name) > _SEEN * self.sd(name))

    def median(self, values: Array) -> float:
        """A map's median over the usable voxels."""
        known = values[self.ok & np.isfinite(values)]
        return float(np.median(known)) if len(known) else np.nan

    def medians(self) -> list[dict[str, Any]]:
        """For each name, the medians of its amplitude, its ratio and their deviations."""
        rows: list[dict[str, Any]] = []
        for name in self.names:
            maps = {"amplitude": self.amplitude(name), "sd": self.sd(name)}
            if below := self.reference_of(name):
                maps["ratio"], maps["ratio_sd"] = self.ratio(name, below)
            medians = {key: self.median(each) for key, each in maps.items()}
            rows.append({"name": name} | medians | ({"ratio_to": below} if below else {}))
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

    def peak_areas(self, keep: Sequence[str] = ()) -> "Quantification":
        """A basis fit as a fit of peaks would state it: the areas Cho, Cr, NAA, Lac and Lip.

        Args:
            keep: Amplitudes of the basis to report too. Their ratios stay those of concentrations.

        Returns:
            The fit under these names. A fit of peaks is returned as it is.
        """
        if not self.areas:
            return self
        sums = {**self.areas, **{name: {name: 1.0} for name in keep}}
        matrix = np.array([[parts.get(name, 0) for name in self.names] for parts in sums.values()])
        first = {name: next(iter(parts.items())) for name, parts in sums.items() if name != "Lip"}
        units = {n: w * self.unit_signals.get(part, 0) for n, (part, w) in first.items()}
        return attrs.evolve(
            self,
            names=tuple(sums),
            amplitudes=self.amplitudes @ matrix.T,
            covariance=matrix @ self.covariance @ matrix.T,
            unit_signals={name: unit for name, unit in units.items() if unit},
            reference="Cr" if "Cr" in sums else None,
            other_references=dict.fromkeys(keep, self.reference) if self.reference else {},
            further_ratios=("Cho/NAA",) if {"Cho", "NAA"} <= set(sums) else (),
            areas={},
        )

    def curves_at(self, voxel: tuple[int, ...]) -> Curves:
        """The spectrum and the fit of a voxel that was fitted."""
        fitted = np.flatnonzero(np.isfinite(self.phase_deg)).tolist()
        return self.curves(fitted.index(int(np.ravel_multi_index(voxel, self.flags.shape))))
