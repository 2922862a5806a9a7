"""The voxels of a scan that are worth fitting, without their water and in units of their noise."""

import attrs
import numpy as np
from scipy import fft, ndimage

from claret import Array, InputError
from claret.runtime import parallel_runs
from claret_mrsi import Scan, remove_water, sound_points
from claret_quantification.result import Flag, on_grid

_LEAST_NOISE = 1e-4
"""Of the largest point: single precision and the water's removal leave about this much."""


@attrs.frozen(eq=False)
class FittedVoxels:
    """A row for each voxel that is `live`."""

    signals: Array
    """(row, time), with noise of variance 1 in the real and the imaginary part."""
    noise: Array
    live: Array
    """(x, y, z), boolean."""
    flags: Array
    """(x, y, z): masked, empty, outside or so far all right."""

    @classmethod
    def of(
        cls, scan: Scan, mask: Array | None, water: bool, only_excited: bool = False
    ) -> "FittedVoxels":
        if mask is not None and mask.shape != scan.grid:
            raise InputError(f"the mask has the shape {mask.shape}, but the scan {scan.grid}")
        filled = np.isfinite(scan.fids).all(axis=-1) & scan.fids.any(axis=-1)
        wanted = np.ones(scan.grid, bool) if mask is None else mask > 0
        outside = ~scan.excited & only_excited
        faults = [~wanted, ~filled, outside], [Flag.MASKED, Flag.EMPTY, Flag.OUTSIDE]
        flags, wanted = np.select(*faults).astype(np.uint8), wanted & ~outside
        signals = scan.fids[wanted & filled].astype(np.complex64, copy=False)
        signals = signals[:, : sound_points(signals, np.arange(len(signals)))]
        peak = np.abs(signals).max(axis=1)
        signals /= peak[:, None]
        if water and scan.nucleus == "1H":
            signals = remove_water(
                signals, scan.dwell_s, scan.frequency_mhz, exact=False, widen=True
            )
        noise = np.concatenate(parallel_runs(lambda run: _noise(signals[run]), len(signals), 1024))
        noise = np.maximum(noise, _LEAST_NOISE)
        signals /= noise[:, None]
        return cls(signals, noise.astype(float) * peak, wanted & filled, flags)

    def around(self, values: Array, weights: Array | float = 1.0) -> Array:
        """The weighted mean over each row's voxel and those that touch it; 0 without weight."""
        weights = np.broadcast_to(weights, len(values)).astype(float)
        above, below = (
            ndimage.uniform_filter(on_grid(each, self.live, 0), 3, mode="constant")[self.live]
            for each in (values * weights, weights)
        )
        return np.asarray(above / np.maximum(below, 1e-9))

    def flagged(self, flags: Array) -> Array:
        """The map of flags, with those of the rows."""
        return np.where(self.live, on_grid(flags, self.live, 0), self.flags)


def _noise(signals: Array) -> Array:
    """From the median of the second half's power spectrum, which lasting lines do not move."""
    power = np.abs(fft.fft(signals[:, signals.shape[1] // 2 :], norm="ortho")) ** 2
    middle = power.shape[1] // 2
    return np.asarray(np.sqrt(np.partition(power, middle)[:, middle] / (2 * np.log(2))))
