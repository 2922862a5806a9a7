"""The drift of the field: a polynomial per frame through the tissue that is not heated."""

import attrs
import numpy as np

from claret import Array, InputError
from claret_thermometry.detection.filters import smooth
from claret_thermometry.detection.wide_heat import fit_wide_sources
from claret_thermometry.series import Heating

NOISE_FLOOR_C = 0.25
"""Exported maps are rounded or clipped, so that most pixels may never change."""
_THIRDS = np.full(2, 1 / 3, np.float32)
_SAMPLES = 5000
_FEWEST_PIXELS = 20
_COOL_SHARE = 0.2
"""Of wide heat's peak. Below it, or in the coolest third of the tissue, the drift is fitted."""
_MOST_EXTRAPOLATION = 40
"""How many times its mean variance a polynomial may have outside a reference region."""


@attrs.frozen(eq=False)
class Drift:
    """Of one slice, as (time, x, y)."""

    field: Array
    wide_heat: Array | None
    """The fitted rise of heat that covers much of the slice, if there is any."""
    coolest_share: float = 0.0
    """The share of that heat's peak which even the coolest tenth of the tissue has."""


def sampled(shape: tuple[int, ...]) -> tuple[slice, ...]:
    """A regular sample of a slice's pixels, which is enough for a few parameters."""
    stride = max(int(np.sqrt(np.prod(shape) / _SAMPLES)), 1)
    return np.s_[stride // 2 :: stride, stride // 2 :: stride]


def fit_drift(
    rise: Array,
    valid: Array,
    times_s: Array,
    heating: Heating,
    pixel_mm: tuple[float, float],
    reference: Array | None = None,
) -> Drift:
    """The polynomial is stiffer for a smaller piece of tissue.

    Args:
        rise: (time, x, y) since the first frame.
        valid: (x, y), the pixels with a signal.
        times_s: Of the frames.
        heating: When the heat was on.
        pixel_mm: Along x and y.
        reference: (x, y), a region that is known to stay unheated, and alone sets the drift.
    """
    varies = rise.any(axis=0)
    usable = varies if varies.mean() > 0.1 else valid  # else only the heat may have changed
    if usable.sum() < _FEWEST_PIXELS:
        return Drift(np.zeros_like(rise), None)
    bends = np.diff(rise, 2, axis=0)
    bends -= smooth(bends, _THIRDS, _THIRDS)  # what neighbors share is heat or drift, not noise
    roughness = np.einsum("txy,txy->xy", bends, bends) / len(bends) + NOISE_FLOOR_C**2
    sample = sampled(varies.shape)
    tissue = usable & (roughness < 6 * np.quantile(roughness[usable][:: sample[0].step], 0.15))
    extent_mm = np.sqrt(tissue.sum() * np.prod(pixel_mm))
    terms = _polynomial(varies.shape)[: 6 if extent_mm > 100 else 3 if extent_mm > 50 else 1]

    wide_heat, coolest_share, cool = None, 0.0, np.zeros_like(tissue)
    cool[sample] = tissue[sample]
    if sources := fit_wide_sources(rise, tissue, terms, times_s, heating, pixel_mm):
        x_mm, y_mm = (np.arange(n) * mm for n, mm in zip(varies.shape, pixel_mm, strict=True))
        wide_heat = np.array([each.rise(x_mm, y_mm, times_s, heating) for each in sources])
        wide_heat = (wide_heat - wide_heat[:, :1]).sum(axis=0, dtype=np.float32)
        share = wide_heat.max(axis=0) / wide_heat.max()
        cool = tissue & (share <= max(_COOL_SHARE, np.quantile(share[tissue], 1 / 3)))
        coolest_share = float(np.quantile(share[tissue], 0.1))
    if reference is not None:
        cool, coolest_share = reference & valid, 0.0
        terms = _supported_terms(terms, cool, tissue)
    values, design = rise[:, cool].T.astype(float), terms[:, cool].T.astype(float)
    if wide_heat is not None and reference is None:
        values -= _tails(values, design, wide_heat[:, cool].T)
    coefficients = _trimmed_fit(values, design).T.astype(np.float32)
    return Drift(np.tensordot(coefficients, terms * varies, 1), wide_heat, coolest_share)


def _polynomial(shape: tuple[int, ...]) -> Array:
    x, y = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in shape), indexing="ij")
    return np.stack([x**0, x, y, x * x, x * y, y * y])


def _supported_terms(terms: Array, reference: Array, tissue: Array) -> Array:
    """As many terms as the reference region pins down over all the tissue."""
    if not reference.any():
        raise InputError("the reference region has no pixel with a signal")
    for count in (6, 3):
        inside, everywhere = terms[:count, reference].astype(float), terms[:count, tissue]
        moments = inside @ inside.T / reference.sum() + 1e-9 * np.eye(len(inside))
        variances = (everywhere * np.linalg.solve(moments, everywhere)).sum(axis=0)
        if np.median(variances) < _MOST_EXTRAPOLATION:
            return terms[:count]
    return terms[:1]


def _tails(values: Array, design: Array, model: Array) -> Array:
    """The model's heat in the cool pixels, scaled to what they show: a source may end sharply."""
    basis = np.linalg.qr(design)[0]
    seen, expected = (a - basis @ (basis.T @ a) for a in (values, model))
    seen, expected = (a - a.mean(axis=1, keepdims=True) for a in (seen, expected))
    prior = 100 * max(seen.var(), 1e-6)  # a scale of 1, give or take a tenth
    return np.asarray(
        model
        * np.clip((np.vdot(seen, expected) + prior) / (np.vdot(expected, expected) + prior), 0, 1.5)
    )


def _trimmed_fit(values: Array, design: Array) -> Array:
    """(term, time) coefficients, without the pixels whose course departs from the others'."""
    fitted = np.median(values, axis=0)
    for _ in range(3):
        misfit = (values - fitted).var(axis=1)
        weighted = design.T * (misfit <= 1.5 * np.median(misfit))
        coefficients = np.linalg.lstsq(weighted @ design, weighted @ values)[0]
        fitted = design @ coefficients
    return np.asarray(coefficients)
