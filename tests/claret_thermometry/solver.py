"""Heating by a numerical solver that shares nothing with the product's closed-form templates."""

import numpy as np
from scipy import fft

import claret_thermometry as thermo


def heated_slice(width_mm, seconds, rise_c, perfusion=0.002, shape="gaussian", seed=0, **options):
    """A noisy, drifting series, its heating, and the true temperatures.

    Pennes's equation is stepped in the cosine basis of a 3D box with insulated walls.
    """
    rng = np.random.default_rng(seed)
    pixel = options.get("pixel", 1.0 if width_mm < 4 and seconds < 200 else 2.0)
    size, frames = options.get("size", 64 if pixel == 1 else 80), options.get("frames", 30)
    times = np.arange(frames) * seconds / (frames * 0.7)
    start, depth = times[2], np.arange(24) + 0.5
    dz = max(width_mm / 2, np.sqrt(0.27 * seconds) / 5)
    x, y = (np.arange(size) - size // 2 - rng.integers(-4, 5, (2, 1))) * pixel
    stretch, angle = rng.uniform(0.85, 1.2), rng.uniform(0, np.pi)
    u = (x[:, None] * np.cos(angle) + y * np.sin(angle)) * stretch
    v = (y * np.cos(angle) - x[:, None] * np.sin(angle)) / stretch
    radius = np.sqrt((u**2 + v**2)[..., None] + ((depth - 0.5) * dz / 1.5) ** 2) / width_mm
    source = {
        "gaussian": np.exp(-(radius**2) / 2),
        "flat": 1 / (1 + radius**12),
        "cusp": np.exp(-1.5 * radius),
    }[shape]
    kx, kz = np.pi * np.arange(size) / (size * pixel), np.pi * np.arange(24) / (24 * dz)
    rate = rng.uniform(0.12, 0.15) * (kx[:, None, None] ** 2 + kx[:, None] ** 2 + kz**2)
    rate += perfusion + 1e-9
    steady, at_slice = fft.dctn(source) / rate, fft.idct(np.eye(24), axis=0)[0]
    ages = np.maximum(times - [[start + seconds], [start]], 0).T
    planes = [steady * (np.exp(-rate * a) - np.exp(-rate * b)) @ at_slice for a, b in ages]
    heat = fft.idctn(planes, axes=(1, 2)).transpose(1, 2, 0)[:, :, None]
    truth = 37 + heat * rise_c / heat.max()
    ramp = np.linspace(-1, 1, size)
    plane = rng.normal() * 2 + rng.normal() * ramp[:, None] + rng.normal() * ramp
    drift = plane[..., None, None] * times / times[-1] + rng.normal(0, 0.2, frames) * (times > 0)
    celsius = truth + drift + options.get("noise", 0.5) * rng.normal(size=truth.shape)
    series = thermo.Series(celsius.astype(np.float32), times, np.diag([pixel, pixel, 5, 1]))
    return series, thermo.Heating(start, start + seconds), truth


def errors(series, heating, truth, **options):
    """The relative errors of the highest rise and of the highest dose, and the number of spots."""
    found = thermo.analyze(series, heating, **options)
    rise = found.spots[0].rise_c if found.spots else 0
    dose = np.nanmax(found.dose()) / thermo.cem43(truth, series.times_s).max()
    return rise / (truth.max() - 37) - 1, dose - 1, len(found.spots)
