"""Peak alignment: segments are shifted to match a reference, with a smooth warp between them."""

from typing import ClassVar

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Block, LearningPreprocessor, parameter
from claret_chemometrics.steps.spectrum import example_spectra, on_spectrum

_LEAST_CORRELATION = 0.5
"""A segment that matches the reference less well holds noise or other peaks, and sets no shift."""


@attrs.frozen(eq=False)
class PeakReference:
    """The spectrum to align to, on a rising axis, and the largest shift in points."""

    channelwise: ClassVar[bool] = True
    reference: Array
    segments: int
    most_shift: int

    def transform(self, block: Block) -> Block:
        return on_spectrum(block, lambda spectra, _: self.align(spectra))

    def align(self, spectra: Array) -> Array:
        """(rows, points) spectra, each read at the places where its peaks match the reference's."""
        points, reach = np.arange(spectra.shape[1]), self.most_shift
        padded = np.pad(spectra, ((0, 0), (reach, reach)), "edge")
        parts = np.array_split(points, self.segments)
        found = [
            self._shifts(padded[:, part[0] : part[-1] + 2 * reach + 1], part) for part in parts
        ]
        centers, aligned = np.array([part.mean() for part in parts]), spectra.copy()
        for row, shifts in enumerate(np.transpose(found)):
            if (known := np.isfinite(shifts)).any():
                warp = points + np.interp(points, centers[known], shifts[known])
                aligned[row] = np.interp(warp, points, spectra[row])
        return aligned

    def _shifts(self, padded: Array, part: Array) -> Array:
        """Each row's shift of highest correlation within a segment; NaN where none is good."""
        target = self.reference[part] - self.reference[part].mean()
        padded = padded - padded.mean(axis=1, keepdims=True)
        windows = np.lib.stride_tricks.sliding_window_view(padded, len(part), axis=1)
        power = np.einsum("rsp,rsp->rs", windows, windows) - windows.sum(axis=2) ** 2 / len(part)
        norms = np.sqrt(np.maximum(power, 0) * (target @ target))
        match = np.einsum("rsp,p->rs", windows, target) / np.where(norms > 0, norms, np.inf)
        best = match.argmax(axis=1) - self.most_shift
        return np.where(match.max(axis=1) >= _LEAST_CORRELATION, best, np.nan)


@attrs.frozen
class PeakAlignment(LearningPreprocessor):
    """Aligns to the mean of the training spectra, after those were aligned to their median."""

    takes_missing = True

    segments: int = parameter(10, "How many parts may shift differently.", minimum=1)
    most_shift: int = parameter(5, "The largest shift, in points.", minimum=1, maximum=1000)

    def fit(self, training: Block) -> PeakReference:
        references = []

        def learn(spectra: Array, axis: Array) -> Array:
            segments = max(min(self.segments, len(axis) // (4 * self.most_shift)), 1)
            rough = PeakReference(np.median(spectra, axis=0), segments, self.most_shift)
            references.append(attrs.evolve(rough, reference=rough.align(spectra).mean(axis=0)))
            return spectra

        on_spectrum(training, learn)
        return references[0]

    def example(self, rng: Generator) -> Block:
        return example_spectra(rng)
