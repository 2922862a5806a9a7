"""From time signals to features that do not depend on the dwell time or the length."""

from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Block, InputError, Preprocessor, parameter
from claret.runtime import parallel_runs
from claret_mrsi.scan import WATER_PPM, Scan, ppm_axis

_SPECTRUM_STEP_PPM = 0.008


def _acquisition(block: Block, step: Preprocessor) -> tuple[float, float]:
    """The dwell time and frequency of a block that still holds time signals."""
    if block.axis_unit != "s" or "dwell_s" not in block.meta:
        raise InputError(
            f"{step.registered_name()} needs a scan's time signals: it is for cohorts, not tables, "
            "and comes before magnitude-spectrum"
        )
    return block.meta["dwell_s"], block.meta["frequency_mhz"]


def _example(rng: Generator) -> Block:
    time = np.arange(256) * 1e-3
    lines = np.exp(np.outer(2j * np.pi * np.array([0, 177, 200, 325]) - 25, time))
    noise = rng.normal(0, 0.05, (3, 2, 1, 512)).view(complex)
    return Scan(rng.uniform(1, 2, (3, 2, 1, 4)) @ lines + noise, 1e-3, 123.2).block()


class _OnSignals(Preprocessor):
    def example(self, rng: Generator) -> Block:
        return _example(rng)


@attrs.frozen
class WaterRemoval(_OnSignals):
    """Subtracts the HSVD components in the water band. Other nuclei than ¹H pass unchanged."""

    components: int = parameter(15, "How many to fit.", minimum=1, maximum=64)
    band_ppm: tuple[float, float] = parameter((4.15, 5.15), "The components to subtract.")
    exact: bool = parameter(True, "Converge even the components that fit only noise.")
    widen: bool = parameter(True, "Use a wider band where the water reaches past this one.")
    trim: bool = parameter(True, "Leave out zero filling, and a start that wraps around.")

    state_version: ClassVar[int] = 2

    def transform(self, block: Block) -> Block:
        from claret_mrsi.processing.water import remove_water

        acquisition = _acquisition(block, self)
        if block.meta.get("nucleus", "1H") != "1H":
            return block
        cleaned = remove_water(block.values, *acquisition, **attrs.asdict(self))
        return attrs.evolve(block, values=cleaned)


@attrs.frozen
class Apodization(_OnSignals):
    """Multiplies by exp(−π·width·t). A width in Hz does the same to signals of any length."""

    width_hz: float = parameter(4.0, "The line broadening.", minimum=0)

    def transform(self, block: Block) -> Block:
        time = np.arange(block.values.shape[1]) * _acquisition(block, self)[0]
        window = np.exp(-np.pi * self.width_hz * time).astype(np.float32)
        return attrs.evolve(block, values=block.values * window)


@attrs.frozen
class FadeIn(_OnSignals):
    """Multiplies by 1 − exp(−((t − delay) / time)²), against the first points and broad signals.

    A scanner's filter makes residual water ring in the first points. That lifts the whole spectrum,
    and its magnitude then hides small peaks.
    """

    time_ms: float = parameter(10.0, "How long it takes to reach 63%.", above=0)
    delay_ms: float = parameter(4.0, "How long the signal first stays zero.", minimum=0)

    def transform(self, block: Block) -> Block:
        time_ms = 1000 * np.arange(block.values.shape[1]) * _acquisition(block, self)[0]
        window = -np.expm1(-(((time_ms - self.delay_ms).clip(0) / self.time_ms) ** 2)).astype(
            np.float32
        )
        return attrs.evolve(block, values=block.values * window)


@attrs.frozen
class Alignment(_OnSignals):
    """Moves each spectrum so that its peaks lie at their places. It follows water removal."""

    peaks_ppm: tuple[float, ...] = parameter((3.21, 3.03, 2.01), "Where the peaks belong.")
    most_ppm: float = parameter(0.3, "The largest shift.", above=0, maximum=2)
    minor_ppm: tuple[float, ...] | None = parameter(
        None, "Further peaks. By default, creatine's CH₂ at 3.92 ppm goes with the brain's peaks."
    )
    offset_penalty: float = parameter(
        0.1, "The share of its match that the largest shift loses.", minimum=0, maximum=1
    )

    state_version: ClassVar[int] = 2

    @classmethod
    def migrate(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return state | {"minor_ppm": (), "offset_penalty": 0.3}

    def transform(self, block: Block) -> Block:
        from claret_mrsi.processing.alignment import align

        acquisition = _acquisition(block, self)
        if not self.peaks_ppm:
            raise InputError("alignment needs at least one of peaks_ppm")
        as_protons = 0 if block.meta.get("nucleus", "1H") == "1H" else WATER_PPM
        peaks = [ppm + as_protons for ppm in self.peaks_ppm]
        fids = block.values.reshape(*block.meta.get("grid", [len(block.values)]), -1)
        minor = self.minor_ppm and [ppm + as_protons for ppm in self.minor_ppm]
        aligned = align(fids, *acquisition, peaks, self.most_ppm, minor, self.offset_penalty)
        return attrs.evolve(block, values=aligned.reshape(block.values.shape))


@attrs.frozen
class MagnitudeSpectrum(_OnSignals):
    """The magnitude of the Fourier integral, zero-filled to steps of 0.008 ppm or less."""

    def transform(self, block: Block) -> Block:
        from scipy import fft

        dwell_s, frequency_mhz = _acquisition(block, self)
        fine = min(round(1 / (dwell_s * frequency_mhz * _SPECTRUM_STEP_PPM)), 2**16)
        points = fft.next_fast_len(max(block.values.shape[1], fine))
        ppm = ppm_axis(points, dwell_s, frequency_mhz, block.meta.get("nucleus", "1H"))
        order = np.argsort(ppm)
        magnitude = np.empty((len(block.values), points), np.float32)

        def fill(run: slice) -> None:
            fids = block.values[run]
            spectra = fft.fft(fids, points) - fids[:, :1] / 2  # the trapezoid rule
            magnitude[run] = dwell_s * np.abs(spectra)[:, order]

        parallel_runs(fill, len(magnitude), 512)
        return block.with_values(magnitude, axis=ppm[order], axis_unit="ppm")


@attrs.frozen
class Rebinning(Preprocessor):
    """Averages a spectrum under cubic B-splines that are spread evenly over a ppm range."""

    range_ppm: tuple[float, float] = parameter((0.8, 3.8), "The first and the last bin.")
    bins: int = parameter(101, "How many features.", minimum=2, maximum=4096)

    def transform(self, block: Block) -> Block:
        if block.axis is None or block.axis_unit != "ppm":
            raise InputError("rebinning needs spectra. Put magnitude-spectrum before it")
        low, high = sorted(self.range_ppm)
        if not block.axis.min() <= low < high <= block.axis.max():
            raise InputError(
                f"the spectra cover {block.axis.min():.2f} to {block.axis.max():.2f} ppm, "
                f"but rebinning needs {low:g} to {high:g} ppm"
            )
        centers, step = np.linspace(low, high, self.bins, retstep=True)
        width = max(float(step), np.abs(np.diff(block.axis)).max())
        weights = _cubic_b_spline((block.axis[:, None] - centers) / width)
        used = weights.any(axis=1)
        weights, rows = weights[used] / weights.sum(axis=0), block.values
        binned = np.vstack(parallel_runs(lambda run: rows[run, used] @ weights, len(rows), 2048))
        return block.with_values(binned, axis=centers, axis_unit="ppm")

    def example(self, rng: Generator) -> Block:
        return MagnitudeSpectrum().transform(_example(rng))


def _cubic_b_spline(x: Array) -> Array:
    return np.asarray(((2 - np.abs(x)).clip(0) ** 3 - 4 * (1 - np.abs(x)).clip(0) ** 3) / 6)


@attrs.frozen
class L1Normalization(Preprocessor):
    """Scales each row so that its magnitudes sum to 1. An empty row stays zero."""

    def transform(self, block: Block) -> Block:
        sums = np.abs(block.values).sum(axis=1, keepdims=True)
        return attrs.evolve(block, values=block.values / np.where(sums > 0, sums, 1))
