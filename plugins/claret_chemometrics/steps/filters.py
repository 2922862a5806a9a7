"""Smoothing, derivatives and baselines."""

from typing import Literal

import attrs
import numpy as np

from claret import Array, InputError, parameter
from claret.runtime import check_abort
from claret_chemometrics.steps.spectrum import SpectrumFilter


@attrs.frozen
class SavitzkyGolay(SpectrumFilter):
    """Fits a polynomial around each point, and takes its value or a derivative per point."""

    window: int = parameter(9, "How many points, an odd number.", minimum=3)
    order: int = parameter(2, "The polynomial's degree.", minimum=0)
    derivative: int = parameter(
        0, "0 smooths; 1 and 2 also remove an offset and a slope.", minimum=0
    )

    def filter(self, spectra: Array, axis: Array) -> Array:
        from scipy.signal import savgol_filter

        if not (self.window % 2 and self.derivative <= self.order < self.window <= len(axis)):
            raise InputError(
                f"savitzky-golay needs an odd window, and derivative ≤ order < window ≤ {len(axis)}"
            )
        return np.asarray(savgol_filter(spectra, self.window, self.order, self.derivative))


@attrs.frozen
class Baseline(SpectrumFilter):
    """Subtracts a baseline that pybaselines estimates for each spectrum."""

    method: Literal["arpls", "asls", "snip", "rubberband"] = parameter(
        "arpls", "Penalized least squares, peak clipping, or the convex hull."
    )
    width: float = parameter(
        0.05, "Humps wider than about this share of the spectrum are baseline.", above=0, maximum=1
    )

    def filter(self, spectra: Array, axis: Array) -> Array:
        import pybaselines

        points = self.width * len(axis)
        options: dict[str, object] = {}
        if self.method == "snip":
            options = {"max_half_window": max(round(points / 2), 1), "decreasing": True}
        elif self.method != "rubberband":
            # A Whittaker smoother of second differences follows waves longer than 2π λ^¼ points.
            options = {"lam": float(np.clip((points / 2) ** 4, 1, 1e11))}
        estimate = getattr(pybaselines.Baseline(np.arange(len(axis))), self.method)
        corrected = np.zeros_like(spectra)
        for row in np.flatnonzero(np.ptp(spectra, axis=1)):
            check_abort()
            corrected[row] = spectra[row] - estimate(spectra[row], **options)[0]
        return corrected
