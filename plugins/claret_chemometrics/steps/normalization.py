"""Steps that remove each row's overall intensity: its dilution, thickness or laser power."""

from typing import ClassVar

import attrs
import numpy as np

from claret import Array, Block, LearningPreprocessor
from claret_chemometrics.steps.spectrum import SpectrumFilter, on_spectrum, spectrum_columns


def _divided(rows: Array, divisors: Array) -> Array:
    return np.asarray(rows / np.where(divisors > 0, divisors, 1)[:, None])


@attrs.frozen
class Snv(SpectrumFilter):
    """Gives each spectrum a mean of 0 and a standard deviation of 1."""

    channelwise: ClassVar[bool] = True

    def filter(self, spectra: Array, axis: Array) -> Array:
        return _divided(spectra - spectra.mean(axis=1, keepdims=True), spectra.std(axis=1, ddof=1))


@attrs.frozen
class TotalArea(SpectrumFilter):
    """Gives each row a mean magnitude of 1: normalization to the total ion current or area."""

    channelwise: ClassVar[bool] = True

    def transform(self, block: Block) -> Block:
        return on_spectrum(block, self.filter, fill=False)  # a gap among peaks has no neighbors

    def filter(self, spectra: Array, axis: Array) -> Array:
        return _divided(spectra, np.nansum(np.abs(spectra), axis=1) / spectra.shape[1])


@attrs.frozen(eq=False)
class QuotientReference:
    """Divides each row by the median of its quotients to `reference`, where both are positive."""

    channelwise: ClassVar[bool] = True
    reference: Array

    def transform(self, block: Block) -> Block:
        columns, values = spectrum_columns(block)[0], block.values.astype(float)
        rows = values[:, columns]
        usable = (rows > 0) & (self.reference > 0)
        quotients = np.divide(rows, self.reference, out=np.full(rows.shape, np.nan), where=usable)
        values[:, columns] = _divided(rows, _medians(quotients))
        return attrs.evolve(block, values=values)


@attrs.frozen
class Pqn(LearningPreprocessor):
    """Probabilistic quotient normalization, to the median of the training rows at equal area."""

    takes_missing = True

    def fit(self, training: Block) -> QuotientReference:
        rows = training.values[:, spectrum_columns(training)[0]]
        areas = np.nansum(np.abs(rows), axis=1)
        return QuotientReference(_medians(_divided(rows, areas).T) * np.median(areas))


def _medians(rows: Array) -> Array:
    """Of each row, without its NaN. Many times as fast as `numpy.nanmedian`."""
    ranked, counts, each = (
        np.sort(rows, axis=1),
        (~np.isnan(rows)).sum(axis=1),
        np.arange(len(rows)),
    )
    return np.asarray((ranked[each, (counts - 1) // 2] + ranked[each, counts // 2]) / 2)
