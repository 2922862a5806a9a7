"""Random training patches: a window of a real or simulated image, altered, with its targets."""

import attrs
import numba
import numpy as np
from scipy import ndimage

from claret_nuclei.network.inputs import intensity_range, network_input, stain_planes
from tests.benchmarks.nuclei_training import collection
from tests.benchmarks.nuclei_training.drawing import SIZE, Textures, draw_nuclei, log_uniform

PATCH = 128
SIMULATED_IMAGES = 1200
SHARES = {
    "fluorescence": 0.37,
    "stained": 0.18,
    "bright_field": 0.03,
    "tissue": 0.08,
    "embryo": 0.02,
    "simulated": 0.32,
}
RADII = {(5, 20): 0.82, (3.2, 5): 0.07, (20, 48): 0.07, (1.2, 3.2): 0.04}
"""In pixels. The network sees some nuclei that are too large or small, to learn to say so."""
HEMATOXYLIN, EOSIN, DAB = np.float32([[0.65, 0.75, 0.29], [0.08, 0.95, 0.3], [0.4, 0.57, 0.75]])
"""Optical densities in red, green and blue."""


@attrs.frozen(eq=False)
class Source:
    """An image to cut patches from: (3, y, x) colors from 0 to 1, or one normalized plane."""

    planes: np.ndarray
    labels: np.ndarray
    radii: np.ndarray
    centers: np.ndarray
    cut: np.ndarray
    """Per label, whether the nucleus touches the image's border."""
    radius: float
    ground: float
    contrast: float

    @classmethod
    def of(cls, image, labels, normalize=True):
        labels = np.unique(np.append(0, labels), return_inverse=True)[1][1:].reshape(labels.shape)
        if image.ndim == 3:
            planes = np.moveaxis(image[..., :3], 2, 0) / 255
        else:
            low, high = intensity_range(image) if normalize else (0, 1)
            planes = (image[None] - low) / (high - low)
        areas = np.bincount(labels.ravel())
        sums = [np.bincount(labels.ravel(), at.ravel()) for at in np.indices(labels.shape)]
        centers = (sums / np.maximum(areas, 1)).T[1:]
        radii = np.sqrt(np.maximum(areas, 1) / np.pi)
        cut = np.isin(np.arange(len(areas)), np.r_[labels[[0, -1]].flat, labels[:, [0, -1]].flat])
        whole = radii[1:][~cut[1:]]
        radius = float(np.median(whole if len(whole) else radii[1:]))
        radii = np.where(cut, np.maximum(radii, radius), radii)
        ground = float(np.median(planes[0][labels == 0])) if normalize else 0.0
        contrast = max(float(np.median(planes[0][labels > 0])) - ground, 0.05)
        planes = np.ascontiguousarray(planes, np.float32)
        return cls(planes, labels.astype(np.int32), radii, centers, cut, radius, ground, contrast)


def sources(data, rng):
    """For each key of SHARES, its images and how often each is chosen."""
    groups = {name: [] for name in SHARES}
    for kind in (*collection.TRAINED_KINDS, "bowl_more"):
        for image, labels in collection.labeled_images(data, kind, held_out=False):
            group = "tissue" if kind in collection.TISSUE else "fluorescence"
            if image.ndim == 3:
                group = "stained"
            elif group == "fluorescence" and np.median(image) > 150:
                group, image = "bright_field", -image.astype(float)
            if labels.any():
                rare = 3 if kind in ("eosin", "embryo_and_tissue") else 1
                source = Source.of(image, labels)
                weight = rare * (len(source.centers) * source.radius) ** 0.5
                groups[group].append((source, weight * (0.6 if kind == "bowl_more" else 1)))
    volume, truth = collection.embryo(data, 16)
    low, high = intensity_range(volume)
    volume = ndimage.zoom((volume - low) / (high - low), collection.EMBRYO_SPACING, order=1)
    truth = ndimage.zoom(truth, collection.EMBRYO_SPACING, order=0)
    for axis in range(3):
        for image, labels in zip(*(v.swapaxes(0, axis)[::2] for v in (volume, truth)), strict=True):
            if np.count_nonzero(labels) > 150:
                groups["embryo"].append((Source.of(image, labels, normalize=False), 1))
    textures = Textures(rng, SIZE)
    while len(groups["simulated"]) < SIMULATED_IMAGES:
        image, labels = draw_nuclei(rng, textures)
        if np.count_nonzero(labels) > 150:
            groups["simulated"].append((Source.of(image, labels, normalize=False), 1))
    return {
        name: ([s for s, _ in group], np.array([w for _, w in group]) / sum(w for _, w in group))
        for name, group in groups.items()
    }


@numba.njit(fastmath=True)
def _mirrored(at, length):
    """The place in an image that is continued by its mirror images, and which of them it is."""
    tile = int(np.floor((at + 0.5) / length))
    at -= tile * length
    return min(max(length - 1 - at if tile % 2 else at, 0.0), length - 1.001), tile


@numba.njit(fastmath=True)
def _warp(planes, labels, center, matrix, samples):
    """Planes, labels, and a number for each copy of a nucleus in the mirror images."""
    out = np.zeros((len(planes), PATCH, PATCH), np.float32)
    found, copies = np.zeros((PATCH, PATCH), np.int32), np.zeros((PATCH, PATCH), np.int32)
    for i, j in np.ndindex(PATCH, PATCH):
        for a, b in np.ndindex(samples, samples):
            v, u = (
                i - PATCH / 2 + (a + 0.5) / samples - 0.5,
                j - PATCH / 2 + (b + 0.5) / samples - 0.5,
            )
            y, row = _mirrored(center[0] + matrix[0, 0] * v + matrix[0, 1] * u, labels.shape[0])
            x, column = _mirrored(center[1] + matrix[1, 0] * v + matrix[1, 1] * u, labels.shape[1])
            top, left = int(y), int(x)
            down, right = y - top, x - left
            for c in range(len(planes)):
                upper = planes[c, top, left] * (1 - right) + planes[c, top, left + 1] * right
                lower = (
                    planes[c, top + 1, left] * (1 - right) + planes[c, top + 1, left + 1] * right
                )
                out[c, i, j] += (upper * (1 - down) + lower * down) / samples**2
            if a == b == samples // 2:
                found[i, j] = labels[int(y + 0.5), int(x + 0.5)]
                copies[i, j] = row % 5 * 5 + column % 5
    return out, found, copies


@numba.njit(fastmath=True)
def _flows(labels):
    """Σ^(-1/2) (center − place) / 2, with a nucleus's covariance Σ: 1 on an ellipse's outline."""
    sums = np.zeros((labels.max() + 1, 6))
    for y, x in np.ndindex(labels.shape):
        if labels[y, x]:
            terms = (1.0, 1.0 * y, 1.0 * x, 1.0 * y * y, 1.0 * y * x, 1.0 * x * x)
            for k in range(6):
                sums[labels[y, x], k] += terms[k]
    flows = np.zeros((2, PATCH, PATCH), np.float32)
    for y, x in np.ndindex(labels.shape):
        label = labels[y, x]
        if label:
            n = sums[label, 0]
            cy, cx = sums[label, 1] / n, sums[label, 2] / n
            yy, xx = sums[label, 3] / n - cy * cy + 0.25, sums[label, 5] / n - cx * cx + 0.25
            yx = sums[label, 4] / n - cy * cx
            root = np.sqrt(yy * xx - yx * yx)
            scale = 2 * root * np.sqrt(yy + xx + 2 * root)
            flows[0, y, x] = ((xx + root) * (cy - y) - yx * (cx - x)) / scale
            flows[1, y, x] = ((yy + root) * (cx - x) - yx * (cy - y)) / scale
    return flows


def _window(source, rng, from_afar):
    """A turned, stretched and zoomed window: planes, labels, copies, and the zoom."""
    if from_afar:
        zoom = log_uniform(rng, 0.14, 0.5)
        matrix = np.eye(2)[rng.permutation(2)] * rng.choice([-1, 1], 2) / zoom
    elif rng.random() < 0.25 and 3.5 < source.radius < 24:  # keeps the pixels and their noise
        zoom, matrix = 1.0, np.eye(2)[rng.permutation(2)] * rng.choice([-1, 1], 2)
    else:
        low, high = list(RADII)[rng.choice(len(RADII), p=list(RADII.values()))]
        zoom = float(np.clip(log_uniform(rng, low, high) / source.radius, 0.16, 3.5))
        angle, stretch = rng.uniform(0, 2 * np.pi), rng.lognormal(0, 0.1)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        matrix = turn * [stretch, rng.choice([-1, 1]) / stretch] / zoom
    shape = np.array(source.labels.shape)
    center = rng.uniform(0, shape)
    if rng.random() < 0.75:
        center = rng.choice(source.centers) + rng.uniform(-0.4, 0.4, 2) * PATCH / zoom
    margin = np.minimum(PATCH / 2 / zoom, shape / 2)
    center = np.clip(center, margin, shape - margin).round()
    samples = int(np.clip(round(1 / zoom), 1, 3))
    return *_warp(source.planes, source.labels, center, matrix, samples), zoom


def _blurred(image, sigma):
    return ndimage.gaussian_filter(image, sigma, truncate=2.5)


def _chromatin(signal, inside, radius, textures, rng):
    """Mottling, chromocenters and nucleoli."""
    factor = np.ones_like(signal)
    if rng.random() < 0.65:
        sigma = max(radius * log_uniform(rng, 0.04, 0.25), 0.5)
        factor *= np.exp(rng.uniform(0.03, 0.38) * textures.grain(rng, sigma))
    if rng.random() < 0.35:
        spots = textures.spots(rng, radius * rng.uniform(0.05, 0.16), (1, 2, 2, 3))
        factor *= 1 + log_uniform(rng, 0.5, 3.5) * spots
    if rng.random() < 0.3:
        spots = textures.spots(rng, radius * rng.uniform(0.14, 0.28), (2, 3))
        factor *= 1 - rng.uniform(0.3, 0.85) * np.minimum(1.6 * spots, 1)
    return signal * (1 + inside * (factor - 1))


def _surroundings(signal, inside, radius, textures, rng):
    """What is no nucleus, in units of a nucleus's brightness: haze, cytoplasm, granules, fibers."""
    light = np.zeros_like(signal)
    if rng.random() < 0.5:
        coarse = _blurred(
            signal.reshape(32, 4, 32, 4).mean((1, 3)), radius * rng.uniform(0.08, 0.3)
        )
        haze = ndimage.uniform_filter(coarse.repeat(4, 0).repeat(4, 1), 4)
        if rng.random() < 0.3:  # cytoplasm, with an edge of its own
            haze = np.clip(12 * haze - 1 + 0.5 * textures.grain(rng, radius), 0, 1) * 0.35
            haze *= 1 + 0.2 * textures.grain(rng, log_uniform(rng, 1, 5))
        light += log_uniform(rng, 0.15, 1.3) * haze
    if rng.random() < 0.25 and radius > 5:
        spots = textures.spots(rng, radius * rng.uniform(0.07, 0.19), (2, 3, 3, 4, 4))
        patchy = np.exp(rng.uniform(0, 0.35) * textures.grain(rng, 14))
        light += rng.uniform(0.15, 0.85) * spots * patchy * (1 - inside * rng.uniform(0.5, 1))
    if rng.random() < 0.2 and radius > 5:
        spots = textures.spots(rng, radius * rng.uniform(0.04, 0.13), (0, 0, 1))
        light += log_uniform(rng, 0.5, 4) * spots
    if rng.random() < 0.12:
        light += rng.uniform(0.1, 0.6) * textures.fibers(rng)
    if rng.random() < 0.2:
        grain = textures.grain(rng, log_uniform(rng, 0.8, 7))
        light += rng.uniform(0.02, 0.14) * (textures.streaks(rng) if rng.random() < 0.3 else grain)
    if rng.random() < 0.3:
        light += log_uniform(rng, 0.05, 0.6) * textures.grain(rng, 35)
    if rng.random() < 0.05:  # the edge of a tissue or a well
        light += rng.uniform(0.1, 0.8) * np.clip(8 * textures.grain(rng, 35), 0, 1)
    return light


def _clutter(radius, textures, rng):
    """A ground that is all granules, or glare, with a peak of about 1."""
    if rng.random() < 0.25:
        return rng.uniform(0.5, 2.5) * np.maximum(textures.grain(rng, 35) - rng.uniform(-0.5, 1), 0)
    sigma = max(radius * rng.uniform(0.08, 0.22), 0.8)
    light = textures.spots(rng, sigma, (3, 3, 4, 4, 4))
    if rng.random() < 0.35:
        light = light + rng.uniform(0.05, 0.25) * (textures.streaks(rng) + 1)
    patchy = np.exp(rng.uniform(0, 0.4) * textures.grain(rng, rng.choice([4, 7, 14])))
    light = light * patchy + rng.uniform(0, 0.08) * textures.grain(rng, 7)
    return light / max(light.max(), 1e-3)


def _imaged(signal, radius, textures, rng, always):
    """Blur, also along one axis as in a side view of a volume, then noise and saturation."""
    if always or rng.random() < 0.3:
        sigma = np.full(2, log_uniform(rng, 0.4, max(0.17 * radius, 0.6)))
        if rng.random() < 0.25:
            sigma[rng.integers(2)] = rng.uniform(0.1, 0.3) * radius
        signal = _blurred(signal, sigma)
    if rng.random() < (0.92 if always else 0.5):
        noise = log_uniform(rng, 0.01, min(0.05 * radius, 0.55))
        shot = np.sqrt(np.maximum(signal, 0) + log_uniform(rng, 0.03, 3))
        grain = textures.grain(rng, rng.choice([0.01, 0.01, 0.01, 0.6]))
        signal = signal + noise * shot / shot.max() ** 0.5 * grain
    if rng.random() < 0.12:
        signal = np.minimum(signal, np.median(signal) + rng.uniform(0.7, 1.6))
    if rng.random() < 0.12:
        signal = np.maximum(signal, np.quantile(signal[::4, ::4], 0.2) + rng.uniform(0, 0.1))
    if rng.random() < 0.08:
        step = rng.uniform(0.03, 0.2)
        signal = np.round(signal / step) * step
    return signal


def _fluorescence(plane, source, inside, radius, textures, rng, simulated, cluttered):
    signal = (plane - source.ground) / source.contrast
    if simulated or rng.random() < 0.5:
        signal = _chromatin(signal, inside, radius, textures, rng)
    if rng.random() < 0.4:
        signal = signal * np.exp(rng.uniform(0.1, 0.45) * textures.grain(rng, 35))
    signal = signal + _surroundings(signal, inside, radius, textures, rng)
    if cluttered:
        signal = signal + rng.uniform(0.3, 1.1) * _clutter(radius, textures, rng) * (
            1 - 0.8 * inside
        )
    signal = _imaged(signal, radius, textures, rng, simulated)
    low, high = intensity_range(signal[::2, ::2])
    return (signal - low) / max(high - low, 1.2)


def _counterstain(inside, radius, textures, rng):
    """The density of eosin: cytoplasm and fibers, with gaps and red blood cells."""
    density = 1 + rng.uniform(0.1, 0.4) * textures.grain(rng, log_uniform(rng, 1, 7))
    density += rng.uniform(0, 0.45) * textures.streaks(rng)
    density *= np.clip(rng.uniform(1, 4) + 2.5 * textures.grain(rng, rng.uniform(4, 20)), 0, 1)
    if rng.random() < 0.3:
        density += 3 * np.clip(4 * (textures.grain(rng, 0.6 * radius) - rng.uniform(0.8, 2)), 0, 1)
    return np.maximum(density, 0) * (1 - rng.uniform(0.4, 0.9) * inside)


def _section(planes, source, inside, radius, textures, rng):
    """Brightness and redness of a section: a real one restained, or one made from fluorescence."""
    real = len(planes) == 3
    if real:
        density = -np.log(np.maximum(planes, 0.02))
        density = density - rng.random() * np.quantile(
            density[:, ::4, ::4], 0.02, (1, 2), keepdims=True
        )
        density *= (rng.lognormal(-0.1, 0.3) * rng.lognormal(0, 0.15, 3))[:, None, None]
    else:
        dye = np.maximum(planes[0] - source.ground, 0) / source.contrast
        dye = _blurred(_chromatin(dye, inside, radius, textures, rng), rng.uniform(0.5, 1.2))
        stain = DAB if rng.random() < 0.12 else HEMATOXYLIN
        density = (stain * rng.lognormal(0, 0.15, 3))[:, None, None] * dye * rng.uniform(0.7, 2)
    if not real or rng.random() < 0.45:
        color = EOSIN * rng.lognormal(0, 0.25, 3) + rng.uniform(0, 0.35) * HEMATOXYLIN
        amount = _counterstain(inside, radius, textures, rng) * rng.uniform(0.1, 0.8)
        density = density + color[:, None, None] * amount
    rgb = np.exp(-density)
    if rng.random() < 0.06:
        rgb = rgb[rng.permutation(3)]
    if rng.random() < 0.1:
        rgb = np.broadcast_to(rgb.mean(axis=0), rgb.shape)
    brightness, redness = stain_planes(rgb)
    if rng.random() < 0.2:
        brightness = _blurred(brightness, rng.uniform(0.5, 0.6 + 0.08 * radius))
    brightness = brightness + log_uniform(rng, 0.002, 0.03) * textures.grain(rng, 0.01)
    low, high = intensity_range(brightness[::2, ::2])
    span = max(high - low, 0.15 if inside.mean() > 0.03 else 0.45)
    return (brightness - low) / span, redness / span


def _empty(textures, rng):
    """Noise of some grain, maybe on an uneven ground or with hot pixels, at full contrast."""
    image = textures.grain(rng, rng.choice([0.01, 0.01, 0.6, 1, 1.6, 2.5, 4]))
    if rng.random() < 0.25:
        image = np.maximum(image - rng.uniform(0, 2.5), 0)
    if rng.random() < 0.5:
        image = image + log_uniform(rng, 0.3, 30) * textures.grain(rng, 35)
    if rng.random() < 0.2:
        image = image + 30 * textures.spots(rng, 0.6, (0,))
    low, high = intensity_range(image)
    return (image - low) / max(high - low, 1e-3)


def patch(groups, textures, rng, hard):
    """The input (y, x, 4), and (5, y, x): foreground, two flows, log radius and their weight.

    `hard` adds what is most easily taken for nuclei: granules, glare, and tissue seen from afar.
    """
    targets = np.zeros((5, PATCH, PATCH), np.float32)
    if hard and rng.random() < 0.05:
        ground = _clutter(log_uniform(rng, 7, 18), textures, rng)
        ground = ground - np.quantile(ground, 0.01) + 0.01 * textures.grain(rng, 0.01)
        return network_input(rng.uniform(0.25, 0.9) * ground, 0, False), targets
    if rng.random() < 0.025:
        return network_input(_empty(textures, rng), 0, rng.random() < 0.3), targets
    group = rng.choice(list(SHARES), p=list(SHARES.values()))
    members, chances = groups[group]
    source, simulated = members[rng.choice(len(members), p=chances)], group == "simulated"
    from_afar = hard and group in ("tissue", "bright_field") and rng.random() < 0.25
    planes, labels, copies, zoom = _window(source, rng, from_afar)
    radius, dark, redness = source.radius * zoom, group == "bright_field", 0
    inside = ndimage.uniform_filter((labels > 0).astype(np.float32), 3)
    restained = group in ("simulated", "fluorescence") and rng.random() < 0.09
    if group == "stained" or restained:
        (brightness, redness), dark = _section(planes, source, inside, radius, textures, rng), True
        gain = rng.lognormal(-0.05, 0.15)
    elif simulated or rng.random() < (0.6 if group == "fluorescence" else 0.15):
        cluttered = hard and radius > 6 and inside.mean() < 0.25 and rng.random() < 0.2
        setting = source, inside, radius, textures, rng
        brightness = _fluorescence(planes[0], *setting, simulated, cluttered)
        gain = rng.lognormal(-0.1, 0.25) if rng.random() < 0.78 else log_uniform(rng, 0.08, 2.5)
    else:
        brightness, gain = planes[0], rng.lognormal(0, 0.25)
    if rng.random() < 0.3:
        brightness = np.sign(brightness) * np.abs(brightness) ** rng.uniform(0.65, 1.4)
    if rng.random() < 0.025 and radius > 4:  # the wrong polarity shows no nuclei
        return network_input(1 - np.minimum(brightness, 1.1), 0, not dark), targets
    offset = rng.uniform(0, 0.35) * min(gain, 1) if rng.random() < 0.15 else rng.normal(0, 0.005)
    radii = source.radii[labels] * zoom
    targets[0] = labels > 0
    targets[1:3] = _flows((labels + copies * len(source.radii)) * (labels > 0))
    targets[3] = np.log(radii / 10)
    known = ~source.cut[labels] if copies.any() else True
    targets[4] = targets[0] * known * np.clip(10 / radii, 0.4, 2) * (1 if radius > 3 else 0.3)
    return network_input(gain * brightness + offset, gain * redness, dark), targets
