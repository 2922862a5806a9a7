"""A fit's index and ratios as maps with real scales, for reports, DICOM and the workbench."""

import functools

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import listed
from claret.io import Image
from claret_mrsi import NECROSIS_COLOR, Overlay, Scan
from claret_quantification.index import TumorIndex, tumor_index
from claret_quantification.result import Quantification

_NORMAL = (0.25, 0.6, 0.95)
_ABNORMAL = ((1.0, 0.92, 0.2), (1.0, 0.5, 0.0), (0.85, 0.05, 0.05))
"""From the threshold to the top of the scale. Blue against these suits color blindness."""
_NORMAL_OPACITY, _OPACITY = 0.3, 0.7
_TOP_OVER_THRESHOLD = 4.0
_HEALTHY_PEAK = 3.0
"""Normal voxels are those within this many deviations."""
_RATIO_TOPS = {"Cho/NAA": 2.0, "Cho/Cr": 3.0, "NAA/Cr": 3.0}
"""Fixed, so that a healthy brain does not look as if it had hot spots."""


def index_overlay(found: Quantification, anatomy: Image | None = None) -> Overlay | None:
    """The `tumor_index` in color: blue up to its threshold, then yellow to red; necrosis purple.

    Args:
        found: A fit that knows its scan.
        anatomy: The image beneath the colors.

    Returns:
        The map; None where `tumor_index` is.
    """
    if (index := tumor_index(found)) is None:
        return None
    scale = functools.partial(_index_colors, threshold=index.threshold)
    criterion = f"{'an index' if index.name == 'cni' else 'a ratio'} above {index.threshold:g}"
    return Overlay(
        index.title,
        _scan(found),
        anatomy,
        index.values,
        _colors(scale(np.nan_to_num(index.values)), index.values, index.necrosis),
        scale,
        limits=(0.0, _TOP_OVER_THRESHOLD * index.threshold),
        abnormal=None if index.problem else index.abnormal,
        necrosis=index.necrosis,
        criterion=criterion + (" or necrosis" if index.necrosis.any() else ""),
        notes=(index.problem or explanation(index),),
        healthy_peak=_HEALTHY_PEAK if index.name == "cni" else -np.inf,
    )


def ratio_overlay(found: Quantification, ratio: str, anatomy: Image | None = None) -> Overlay:
    """A ratio of peak areas, or of a basis set's amplitudes, in color.

    Args:
        found: A fit that knows its scan.
        ratio: Such as ``Cho/NAA``.
        anatomy: The image beneath the colors.

    Returns:
        The map. Its scale starts at 0, and is the same for all scans for the brain's usual ratios.
    """
    from matplotlib import colormaps

    index, (above, _, below) = tumor_index(found), ratio.partition("/")
    fits = found, (found.unscaled or found).peak_areas()
    if not (having := [each for each in fits if {above, below} <= set(each.names)]):
        raise InputError(f"there is no ratio {ratio!r}. The fit has: {listed(found.names, 40)}")
    values = having[-1].ratio(above, below)[0]
    known = values[np.isfinite(values)]
    top = _RATIO_TOPS.get(ratio) or max(float(np.quantile(known, 0.98)) if len(known) else 1, 1e-9)

    def scale(ratios: Array) -> Array:
        return np.asarray(colormaps["viridis"](ratios / top, _OPACITY))

    necrosis = index.necrosis if index else np.zeros(values.shape, bool)
    colors = _colors(scale(np.nan_to_num(values)), values, necrosis)
    notes = (index.problem,) if index and index.problem else ()
    parts = values, colors, scale, (0.0, top), None, necrosis
    return Overlay(ratio, _scan(found), anatomy, *parts, notes=notes)


def leading_overlay(found: Quantification, anatomy: Image | None = None) -> Overlay | None:
    """The map that a report leads with: `index_overlay`, or Cho/NAA if too little is normal.

    Args:
        found: A fit.
        anatomy: The image beneath the colors.

    Returns:
        The map; None where `tumor_index` is, or if the fit does not know its scan.
    """
    if found.scan is None or (index := tumor_index(found)) is None:
        return None
    if index.problem and index.name == "cni":
        return ratio_overlay(found, "Cho/NAA", anatomy)
    return index_overlay(found, anatomy)


def any_overlay(found: Quantification, anatomy: Image | None) -> Overlay:
    """For a fit without an index, such as a single voxel's: a ratio, with the others in a note."""
    if not found.ratios:
        raise InputError("--dicom draws a ratio, and this model names no reference")
    overlay = ratio_overlay(found, "/".join(found.ratios[-1]), anatomy)
    names = {name: f"({name})" if "+" in name else name for name in found.names}
    usual = found.ratios if not found.areas else [r for r in found.ratios if "+" in r[0]]
    ratios = (f"{names[a]}/{names[b]} {found.median(found.ratio(a, b)[0]):.2f}" for a, b in usual)
    note = f"Median ratios: {', '.join(ratios)}." if found.ok.any() else "No voxel is usable."
    return attrs.evolve(overlay, notes=(note, *found.notes))


def explanation(index: TumorIndex) -> str:
    """What an index means, for the reader of its map."""
    if index.name != "cni":
        return (
            f"The threshold of {index.threshold:g} was found for the peripheral zone at 1.5 T. It "
            "depends on the protocol, and tissue near the urethra or seminal vesicles exceeds it."
        )
    return (
        "The index says by how many standard deviations a voxel has more choline for its NAA than "
        f"this patient's {index.normal.sum():,} normal voxels. A few in a hundred normal voxels "
        "exceed 2, as at the frontal midline or the edge of the box. It is not specific to tumor."
    )


def _scan(found: Quantification) -> Scan:
    if found.scan is None:
        raise InputError("this fit does not know its scan, so it cannot be drawn")
    return found.scan


def _index_colors(values: Array, threshold: float) -> Array:
    stops = np.linspace(threshold, _TOP_OVER_THRESHOLD * threshold, len(_ABNORMAL))
    channels = [np.interp(values, stops, channel) for channel in np.transpose(_ABNORMAL)]
    hot = np.stack([*channels, np.full(np.shape(values), _OPACITY)], axis=-1)
    return np.where((values > threshold)[..., None], hot, (*_NORMAL, _NORMAL_OPACITY))


def _colors(colors: Array, values: Array, necrosis: Array) -> Array:
    return np.where(necrosis[..., None], NECROSIS_COLOR, colors * np.isfinite(values)[..., None])
