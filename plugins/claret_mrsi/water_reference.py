"""What tells a water reference from a scan of metabolites, and whether it belongs to one."""

import attrs
import numpy as np

from claret_mrsi.scan import UNLOCALIZED_MM, WATER_PPM, Scan, ppm_axis

_SAME_PLACE = 0.15
"""Of a voxel's size. A reference is planned as a copy of its scan, so it differs by rounding."""
_SAMPLED_VOXELS = 15
_METABOLITES_PPM = (1.7, 3.5)
_ABOVE_NOISE = 3.5
"""Times the median magnitude. The highest point of noise alone is about 2.5 times that."""
_WATER_ALONE = 100.0
"""Water that is this many times higher than all else, where no metabolite shows, is a reference."""


@attrs.frozen
class WaterLevel:
    """Medians over the voxels with the most water.

    Attributes:
        height: Of the water peak, in the scan's units.
        excess: That over the highest narrow metabolite peak. Real scans have up to 60, and their
            references 1,300 to 1,700 at a short echo.
        shows_metabolites: Whether such a peak stands out of the noise.
    """

    height: float
    excess: float
    shows_metabolites: bool

    @classmethod
    def of(cls, scan: Scan) -> "WaterLevel":
        from claret_mrsi.processing.water import remove_water

        fids = scan.fids[scan.excited][:, : max(round(0.3 / scan.dwell_s), 32)]
        sizes = np.abs(fids[:, :32]).sum(axis=1)
        if scan.nucleus != "1H" or not sizes.any():
            return cls(0.0, 0.0, False)
        strong = np.flatnonzero(sizes >= np.median(sizes[sizes > 0]))
        fids = fids[strong[:: -(-len(strong) // _SAMPLED_VOXELS)]]
        time = np.arange(fids.shape[1]) * scan.dwell_s
        ppm = ppm_axis(2 * len(time), scan.dwell_s, scan.frequency_mhz)
        narrow = np.exp(-10 * time) * -np.expm1(-((time / 0.01) ** 2))
        dry = remove_water(fids, scan.dwell_s, scan.frequency_mhz, exact=False, widen=True)
        whole, rest = (np.abs(np.fft.fft(each * narrow, len(ppm))) for each in (fids, dry))
        water = whole[:, np.abs(ppm - WATER_PPM) < 0.4].max(axis=1, initial=0)
        band = (_METABOLITES_PPM[0] < ppm) & (ppm < _METABOLITES_PPM[1])
        peak = rest[:, band].max(axis=1, initial=1e-30)
        shown = np.median(peak / np.median(rest, axis=1).clip(1e-30)) > _ABOVE_NOISE
        return cls(float(np.median(water)), float(np.median(water / peak)), bool(shown))

    @property
    def is_water_alone(self) -> bool:
        return self.excess > _WATER_ALONE and not self.shows_metabolites


def reference_faults(scan: Scan, water: Scan) -> list[str]:
    """Why a water reference does not belong to a scan.

    Args:
        scan: The scan of metabolites.
        water: The reference.

    Returns:
        A phrase for each difference in place, voxel size, field, echo time or examination.
    """
    faults = [
        f"its {what} is {its}, but the scan's {scans}"
        for what, its, scans in water.protocol.differences(scan.protocol)
        if its != "not stated"
    ]
    if lies_elsewhere(scan, water):
        faults.append(f"it has {water.position}, but the scan {scan.position}")
    if len({scan.frame_of_reference, water.frame_of_reference} - {None}) > 1:
        faults.append("it is of another examination")
    return faults


def lies_elsewhere(scan: Scan, other: Scan) -> bool:
    """Whether the voxels of two scans differ in place or size, as far as both state them."""
    if scan.affine is not None and other.affine is not None:
        slack = _SAME_PLACE * min(*scan.voxel_mm or (), UNLOCALIZED_MM)
        # A single voxel may be described along other axes, so only its box is compared.
        mine, its = (
            np.c_[a[:3, 3], np.abs(a[:3, :3]).sum(axis=1)] if max(scan.grid) == 1 else a
            for a in (scan.affine, other.affine)
        )
        return bool(np.abs(mine - its).max() > slack)
    if scan.voxel_mm and other.voxel_mm:
        return not np.allclose(scan.voxel_mm, other.voxel_mm, rtol=_SAME_PLACE)
    return False
