"""Steps that leave a spectrum fewer points."""

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Block, InputError, Preprocessor, parameter
from claret_chemometrics.steps.spectrum import example_spectra, spectrum_columns


def _with_spectrum(block: Block, columns: Array, spectra: Array, axis: Array) -> Block:
    """The block with another spectrum in place of its `columns`."""
    others = np.setdiff1d(np.arange(block.values.shape[1]), columns)
    if not len(others):
        return block.with_values(spectra, axis=axis, axis_unit=block.axis_unit)
    names = (*(f"{place:.10g}" for place in axis), *(block.channels[n] for n in others))
    return block.with_values(np.hstack([spectra, block.values[:, others]]), channels=names)


@attrs.frozen
class Crop(Preprocessor):
    """Keeps ranges of the axis, less others. Each range is two numbers, in either order."""

    takes_missing = True

    keep: tuple[float, ...] = parameter((), "From, to, from, to, …; by default everything.")
    remove: tuple[float, ...] = parameter((), "The same, as for the water signal.")

    def transform(self, block: Block) -> Block:
        columns, axis = spectrum_columns(block)
        kept = (_within(axis, self.keep) | (not self.keep)) & ~_within(axis, self.remove)
        if not kept.any():
            raise InputError(f"crop leaves nothing of the axis from {axis[0]:g} to {axis[-1]:g}")
        return _with_spectrum(block, columns, block.values[:, columns[kept]], axis[kept])


def _within(axis: Array, ends: tuple[float, ...]) -> Array:
    if len(ends) % 2:
        raise InputError(f"crop needs two numbers for each range, not {list(ends)}")
    low, high = np.sort(np.reshape(ends, (-1, 2)), axis=1).T
    return np.asarray(((axis[:, None] >= low) & (axis[:, None] <= high)).any(axis=1))


@attrs.frozen
class Binning(Preprocessor):
    """The mean of the points in each bin. Empty bins are left out."""

    takes_missing = True

    width: float | None = parameter(None, "Of a bin, in the axis's unit.", above=0)
    bins: int = parameter(
        1000, "Without a width: at most so many, of equally many points.", minimum=1
    )

    def transform(self, block: Block) -> Block:
        columns, axis = spectrum_columns(block)
        order = np.argsort(axis, kind="stable")
        if self.width:
            bin_of = np.floor((axis[order] - axis.min()) / self.width + 1e-9)
        else:
            bin_of = np.arange(len(axis)) // -(-len(axis) // self.bins)
        _, starts, sizes = np.unique(bin_of, return_index=True, return_counts=True)
        spectra = block.values[:, columns[order]]
        counts = np.add.reduceat(~np.isnan(spectra), starts, axis=1, dtype=float)
        means = np.add.reduceat(np.nan_to_num(spectra), starts, axis=1) / np.where(
            counts, counts, np.nan
        )
        return _with_spectrum(block, columns, means, np.add.reduceat(axis[order], starts) / sizes)

    def example(self, rng: Generator) -> Block:
        return example_spectra(rng)
