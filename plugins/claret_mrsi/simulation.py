"""Simulated patients with anatomy and labels, for trying CLARET out. They teach it no medicine.

Tissue is laid out in world coordinates, so the scan and the anatomy agree whatever their affines.
The labels are made by the simulator, as a rater who sees the truth through noise would make them.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from claret import Array, InputError
from claret.io import Image, staged, write_image
from claret.runtime import check_abort
from claret_mrsi.cohort.labels import CLASSES, QUALITIES, Label, Voxel, write_labels
from claret_mrsi.formats.nifti_mrs import write_scan
from claret_mrsi.scan import WATER_PPM, Scan

_MACROMOLECULES = {
    0.91: 1.0,
    1.21: 0.35,
    1.42: 0.7,
    1.68: 0.5,
    2.05: 1.5,
    2.27: 0.7,
    3.0: 0.45,
    3.9: 1.0,
}
"""Places in ppm, and amplitudes."""
_MACROMOLECULE_T2_MS = 30.0
_BOX_SHARE = 0.86
"""The excited box's width and height, as a share of the grid's."""


@attrs.frozen
class _Metabolite:
    """Amplitudes are those of healthy tissue and of a high-grade tumor."""

    lines_ppm: tuple[float, ...]
    healthy: float
    tumor: float
    partners: int = 0
    """How many protons split each line by `j_hz`."""
    j_hz: float = 0.0
    gray_over_white: float = 1.0

    def signal(self, time: Array, mhz: float, echo_ms: float) -> Array:
        """Weak coupling turns the lines of a multiplet from the excitation on."""
        lines = np.exp(2j * np.pi * np.outer((WATER_PPM - np.array(self.lines_ppm)) * mhz, time))
        splitting = np.cos(np.pi * self.j_hz * (time + echo_ms / 1000)) ** self.partners
        return np.asarray(lines.mean(axis=0) * splitting)


@attrs.frozen
class _Organ:
    radii_mm: tuple[float, float, float]
    field_mm: tuple[float, float, float]
    lesion_mm: tuple[float, float]
    echo_time_ms: float
    metabolites: tuple[_Metabolite, ...]
    macromolecules: float = 0.0
    """Their amplitude at 0.9 ppm, at an echo time of zero."""


_ORGANS = {
    "brain": _Organ(
        (68, 84, 60),
        (112, 128, 36),
        (17, 27),
        135,
        (
            _Metabolite((3.21,), 0.55, 1.0, gray_over_white=0.85),  # choline
            _Metabolite((3.03,), 0.55, 0.42, gray_over_white=1.3),  # creatine
            _Metabolite((3.92,), 0.3, 0.22, gray_over_white=1.3),  # creatine's CH₂
            _Metabolite((2.01,), 1.15, 0.4),  # NAA
            _Metabolite((2.49, 2.67), 0.35, 0.12, 3, 9.0),  # NAA's aspartate
            _Metabolite((2.08, 2.35, 2.44, 3.75), 1.2, 1.2, 2, 7.3, 1.6),  # glutamate, glutamine
            _Metabolite((3.27, 3.53, 3.53, 3.61, 3.61), 0.6, 0.8, 2, 5.5, 1.15),  # inositol
            _Metabolite((1.32,), 0.02, 0.2, 1, 6.93),  # lactate
        ),
        macromolecules=1.6,
    ),
    "prostate": _Organ(
        (28, 23, 25),
        (52, 44, 24),
        (8, 12),
        145,
        (
            _Metabolite((3.21,), 0.4, 0.8),  # choline
            _Metabolite((3.11,), 0.25, 0.1),  # polyamines
            _Metabolite((3.03,), 0.28, 0.24),  # creatine
            _Metabolite((2.49, 2.61, 2.61, 2.61, 2.63, 2.63, 2.63, 2.75), 1.6, 0.55),  # citrate
        ),
    ),
}


@attrs.frozen(eq=False)
class SimulatedPatient:
    """A scan with its truth.

    Attributes:
        scan: The spectra.
        anatomy: An image in the same coordinates.
        labels: The simulator's label for each voxel, with errors.
    """

    scan: Scan
    anatomy: Image
    labels: dict[Voxel, Label]
    tumor_share: Array
    """(x, y, z): how much of each voxel's tissue is tumor."""
    shift_ppm: Array
    """(x, y, z): how far the field moved each spectrum."""
    tissue_signal: Array
    """(x, y, z): the amplitude of a metabolite whose level is 1, such as healthy NAA."""


@attrs.frozen(eq=False)
class _Body:
    radii_mm: Array
    lesion_center: Array
    lesion_radii: Array

    def tissues(self, world: Array) -> tuple[Array, Array, Array, Array]:
        """The shares of organ, tumor, fluid and fat at (…, 3) places."""

        def within(center: Any, radii: Array, edge: float) -> Array:
            distance = np.linalg.norm((world - center) / radii, axis=-1)
            return np.asarray(0.5 + 0.5 * np.tanh((1 - distance) / edge))

        organ = within(0, self.radii_mm, 0.02)
        tumor = organ * within(self.lesion_center, self.lesion_radii, 0.2)
        fluid = sum(
            within(self.radii_mm * [side, 0.05, 0.1], self.radii_mm * [0.08, 0.3, 0.2], 0.15)
            for side in (-0.12, 0.12)
        )
        fat = within(0, 1.17 * self.radii_mm, 0.02) - within(0, 1.08 * self.radii_mm, 0.02)
        return organ, tumor, fluid * (1 - tumor), fat

    def gray_matter(self, world: Array) -> Array:
        """Its share of the tissue: in the cortex, and on both sides of the midline."""
        depth = 1 - np.linalg.norm(world / self.radii_mm, axis=-1)
        return np.asarray(
            np.maximum(np.exp(-((depth / 0.25) ** 2)), np.exp(-((world[..., 0] / 9) ** 2)))
        )


def _affine(shape: Sequence[int], field_mm: Sequence[float], degrees: float) -> Array:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    affine = np.eye(4)
    affine[:3, :3] = [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]] * np.divide(field_mm, shape)
    affine[:3, 3] = -affine[:3, :3] @ (np.subtract(shape, 1) / 2)
    return affine


def _world(affine: Array, shape: Sequence[int], offset: Any = 0) -> Array:
    indices = np.moveaxis(np.indices(shape), 0, -1) + offset
    return np.asarray(indices @ affine[:3, :3].T + affine[:3, 3])


def _smooth(rng: Generator, shape: Sequence[int], reach: float = 0.2) -> Array:
    """A random field of about unit variance that changes over this share of the grid."""
    field = ndimage.gaussian_filter(rng.normal(size=shape), np.multiply(shape, reach))
    return np.asarray(field / np.sqrt(np.mean(field**2)))


def simulate_patient(
    organ: str = "brain",
    seed: int | Sequence[int] = 0,
    grid: tuple[int, int, int] = (14, 16, 2),
    points: int = 512,
    dwell_s: float = 1e-3,
    frequency_mhz: float = 123.2,
    affine: Array | None = None,
    anatomy_affine: Array | None = None,
    lesion_mm: Sequence[float] | None = None,
    echo_time_ms: float | None = None,
) -> SimulatedPatient:
    """Simulate one patient, whose organ is centered at the origin.

    Args:
        organ: ``brain`` or ``prostate``.
        seed: Sets all that is random.
        grid: The voxels along x, y and z. The outermost lie outside the excited box.
        points: The length of each signal.
        dwell_s: The time between two points.
        frequency_mhz: The spectrometer frequency.
        affine: Places the grid. By default it covers the organ, slightly turned.
        anatomy_affine: Places an image of 96 × 96 × 40 voxels.
        lesion_mm: The lesion's center in RAS millimeters; by default at random.
        echo_time_ms: By default 135 for the brain and 145 for the prostate. At short echoes the
            brain shows its macromolecules and multiplets.

    Returns:
        The scan with its anatomy, labels and truth.
    """
    if organ not in _ORGANS:
        raise InputError(f"The simulator has no organ {organ!r}. It has: {', '.join(_ORGANS)}")
    rng, model = np.random.default_rng(seed), _ORGANS[organ]
    model = attrs.evolve(model, echo_time_ms=echo_time_ms or model.echo_time_ms)
    radii = np.multiply(model.radii_mm, rng.uniform(0.95, 1.05, 3))
    angle, away = rng.uniform(0, 2 * np.pi), rng.uniform(0.3, 0.5)
    center = radii * [away * np.cos(angle), away * np.sin(angle), rng.uniform(-0.08, 0.08)]
    size = rng.uniform(*model.lesion_mm) * rng.uniform(0.85, 1.2, 3)
    body = _Body(radii, center if lesion_mm is None else np.array(lesion_mm), size)
    tilted = _affine(grid, model.field_mm, rng.uniform(-12, 12))
    affine = tilted if affine is None else affine
    spread = np.random.default_rng(0).normal(0, 0.35, (24, 3))  # the point spread, in voxels
    inside, tumor, fluid, fat = np.mean(
        [body.tissues(_world(affine, grid, offset)) for offset in [*spread, *-spread]], axis=0
    )
    tissue = (inside - fluid).clip(0)
    share = (tumor / np.maximum(tissue, 1e-3)).clip(0, 1)
    time = np.arange(points) * dwell_s
    voi = affine @ np.diag([*np.multiply(grid, [_BOX_SHARE, _BOX_SHARE, 1]), 1])
    voi[:3, 3] = affine[:3] @ [*(np.subtract(grid, 1) / 2), 1]
    tissue = tissue * _excitation(grid)
    gray = body.gray_matter(_world(affine, grid))
    fids, shift, merit, unit = _signals(rng, model, tissue, share, gray, fat, time, frequency_mhz)
    scan = Scan(
        fids,
        dwell_s,
        frequency_mhz,
        "1H",
        model.echo_time_ms,
        affine,
        1500.0,
        voi=voi,
        sequence="press",
    )
    merit = merit * scan.excited
    labels = _labels(rng, merit, share)
    return SimulatedPatient(scan, _anatomy(rng, body, anatomy_affine), labels, share, shift, unit)


def _excitation(grid: tuple[int, int, int]) -> Array:
    """(x, y, 1): the box's profile, blurred so that some signal bleeds out of it."""
    inside = (_BOX_SHARE * size / 2 - np.abs(np.arange(size) - (size - 1) / 2) for size in grid[:2])
    x, y = (0.51 + 0.49 * np.tanh(voxels / 0.4) for voxels in inside)
    return np.asarray(np.outer(x, y)[..., None])


def _signals(
    rng: Generator,
    model: _Organ,
    tissue: Array,
    share: Array,
    gray: Array,
    fat: Array,
    time: Array,
    mhz: float,
) -> tuple[Array, Array, Array, Array]:
    """The signals, their shifts in ppm, a merit that is 1 between good and poor, and their unit."""
    grid = tissue.shape

    def line(*ppm: float, width_hz: float = 0) -> Array:
        rates = 2j * np.pi * (WATER_PPM - np.array(ppm)) * mhz - np.pi * width_hz
        return np.asarray(np.exp(np.outer(rates, time)).mean(axis=0))

    def phases() -> Array:
        return np.asarray(np.exp(1j * (rng.uniform(0, 2 * np.pi) + _smooth(rng, grid))))

    grade, terms = rng.uniform(0.4, 1.25), []
    for each in model.metabolites:
        tumor = (each.healthy + grade * (each.tumor - each.healthy)) * rng.lognormal(0, 0.2)
        healthy = each.healthy * each.gray_over_white ** (gray - 0.5) * rng.lognormal(0, 0.13)
        level = ((1 - share) * healthy + share * tumor) * np.exp(0.12 * _smooth(rng, grid, 0.08))
        terms.append((tissue * level, each.signal(time, mhz, model.echo_time_ms)))
    broad = sum(size * line(ppm, width_hz=0.15 * mhz) for ppm, size in _MACROMOLECULES.items())
    remaining = np.exp(-model.echo_time_ms / _MACROMOLECULE_T2_MS)
    terms.append((tissue * model.macromolecules * remaining, np.asarray(broad)))
    lipid = 25 * ndimage.gaussian_filter(fat, (0.6, 0.6, 0)) * rng.lognormal(0, 0.5)
    lipid += 6 * (_smooth(rng, grid, 0.1) - 1.2).clip(0)
    fatty = line(1.3, 1.3, 1.3, 1.3, 1.3, 0.9, 2.1, width_hz=22)
    terms.append((lipid * phases() + share * rng.exponential(0.4), fatty))
    for ppm, width_hz in ((WATER_PPM, 3), (WATER_PPM + rng.normal(0, 0.08), 14)):
        water = rng.lognormal(2.5, 0.7) * np.exp(0.5 * _smooth(rng, grid))
        terms.append(((tissue + 0.05) * water * phases(), line(ppm, width_hz=width_hz)))
    amplitudes, shapes = zip(*terms, strict=True)
    fids = np.stack(amplitudes, axis=-1) @ np.array(shapes)
    shift = rng.normal(0, 0.04) + 0.035 * _smooth(rng, grid)
    shim_hz = rng.uniform(3, 6) + 11 * (_smooth(rng, grid, 0.15) - 0.6).clip(0)
    rates = -2j * np.pi * shift * mhz - np.pi * rng.uniform(2, 3.5)
    blur = (np.pi * shim_hz[..., None] * time) ** 2 / (4 * np.log(2))
    gain = np.exp(0.25 * _smooth(rng, grid, 0.3))
    fids *= np.exp(rates[..., None] * time - blur) * (gain * phases())[..., None]
    # The scanner's filter rings in the first points, in proportion to the residual water.
    number = np.arange(len(time))
    fids *= 1 - rng.uniform(0, 0.4) * np.exp(-number / 1.2) * np.cos(rng.uniform(1.5, 3) * number)
    noise = rng.lognormal(np.log(0.22), 0.25)
    per_point = noise * np.sqrt(1e-3 / time[1])
    fids += per_point * rng.standard_normal((*grid, 2 * len(time))).view(complex)
    faults = [shim_hz / 10, lipid / 5, 0.45 * noise * np.sqrt(shim_hz + 3) / (tissue * gain + 1e-3)]
    scale = rng.lognormal(0, 1)
    merit = 1 / np.max(faults, axis=0)
    return (fids * scale).astype(np.complex64), shift, merit, tissue * gain * scale


def _labels(rng: Generator, merit: Array, share: Array) -> dict[Voxel, Label]:
    seen = merit * rng.lognormal(0, 0.15, merit.shape) * rng.lognormal(0, 0.08)
    quality = np.digitize(-seen, [-1, -0.55])
    kind = np.digitize(share + rng.normal(0, 0.08, share.shape), [0.25, 0.5])
    return {
        (x, y, z): Label(QUALITIES[q], "" if q == 2 else CLASSES[kind[x, y, z]])
        for (x, y, z), q in np.ndenumerate(quality)
    }


def _anatomy(rng: Generator, body: _Body, affine: Array | None) -> Image:
    shape = (96, 96, 40)
    if affine is None:
        affine = _affine(shape, body.radii_mm.max() * np.array([-2.5, 2.5, 1.6]), 0)
    organ, tumor, fluid, fat = body.tissues(_world(affine, shape).astype(np.float32))
    texture = 35 * np.tanh(2 * _smooth(rng, shape, 0.015))
    values = organ * (420 + texture) + 330 * tumor - 300 * fluid + 650 * fat
    return Image(np.abs(values + rng.normal(0, 12, shape)).astype(np.int16), affine)


def write_patient(patient: SimulatedPatient, folder: Path, name: str, labeled: bool = True) -> Path:
    """Write ``NAME_mrsi.nii.gz``, its labels and ``NAME_T2w.nii.gz``.

    Args:
        patient: What to write.
        folder: Where to write. It is made if needed.
        name: Such as ``sub-01``.
        labeled: Whether to write the labels.

    Returns:
        The scan's path.
    """
    write_scan(patient.scan, path := folder / f"{name}_mrsi.nii.gz")
    write_image(patient.anatomy, folder / f"{name}_T2w.nii.gz")
    if labeled:
        write_labels(patient.labels, folder / f"{name}_mrsi.labels.csv")
    return path


def simulate_cohort(
    folder: Path | str, organ: str = "brain", patients: int = 12, seed: int = 0, **options: Any
) -> Path:
    """Write a new folder that ``claret train`` takes.

    Args:
        folder: It must not exist.
        organ: ``brain`` or ``prostate``.
        patients: How many.
        seed: Sets all that is random.
        **options: For `simulate_patient`.

    Returns:
        The folder.
    """
    with staged(folder, force=False, mark=False) as scratch:
        scratch.mkdir()
        for number in range(1, patients + 1):
            check_abort()
            patient = simulate_patient(organ, [seed, number], **options)
            write_patient(patient, scratch, f"sub-{number:02}")
    return Path(folder)
