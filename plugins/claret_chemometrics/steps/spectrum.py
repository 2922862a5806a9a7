"""What the steps on spectra share: which columns are the spectrum, in which order, and its gaps."""

from abc import abstractmethod
from collections.abc import Callable

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Block, Preprocessor
from claret.io import heading_positions


def spectrum_columns(block: Block) -> tuple[Array, Array]:
    """The numbers of the spectrum's columns, and their places on the axis.

    Where most headings are numbers, the others are columns such as age. Without an axis, all
    columns are the spectrum, and their numbers are their places.
    """
    everything = np.arange(block.values.shape[1])
    axis = heading_positions(block.channels) if block.axis is None else block.axis
    if 2 * (on_axis := np.isfinite(axis)).sum() <= len(everything):
        return everything, everything.astype(float)
    return everything[on_axis], axis[on_axis]


def on_spectrum(block: Block, change: Callable[[Array, Array], Array], fill: bool = True) -> Block:
    """The block with ``change(values, axis)`` in place of its spectrum, which that gets rising.

    With `fill`, gaps are first bridged from their neighbors in the row.
    """
    columns, axis = spectrum_columns(block)
    order = np.argsort(axis, kind="stable")
    columns, axis, values = columns[order], axis[order], block.values.astype(float)
    spectra = values[:, columns]
    for row in np.flatnonzero(np.isnan(spectra).any(axis=1)) if fill else ():
        known = ~np.isnan(spectra[row])
        spectra[row] = np.interp(axis, axis[known], spectra[row, known]) if known.any() else 0
    values[:, columns] = change(spectra, axis)
    return attrs.evolve(block, values=values)


def example_spectra(rng: Generator) -> Block:
    """Twelve spectra of two peaks on a slope."""
    axis = np.linspace(400, 1800, 120)
    peaks = np.exp(-(((axis - rng.normal([[[800]], [[1400]]], 8, (2, 12, 1))) / 30) ** 2))
    return Block(5 * peaks.sum(axis=0) + axis / 900 + rng.normal(0, 0.05, (12, 120)), axis=axis)


class SpectrumFilter(Preprocessor):
    """Changes each spectrum on its own, and keeps its points."""

    takes_missing = True

    @abstractmethod
    def filter(self, spectra: Array, axis: Array) -> Array:
        """(rows, points) from the same without gaps, on a rising axis."""

    def transform(self, block: Block) -> Block:
        return on_spectrum(block, self.filter)

    def example(self, rng: Generator) -> Block:
        return example_spectra(rng)
