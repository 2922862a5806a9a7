"""One image, the filter bank of table 4.1 beside scipy's, and whole commands."""

import tempfile
from functools import partial
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
from scipy import ndimage

from claret.imaging import FilterBank
from claret_nuclei import TABLE_4_1, LiveScribbles, segment, simulate
from tests.benchmarks.bench_nuclei_accuracy import scribbled
from tests.benchmarks.harness import one_thread, real_data, seconds, show_command, show_ratio


def with_scipy(feature, image):
    """In float32 as ours. Eigenvalues are LAPACK's."""
    pairs, sigma = list(combinations_with_replacement(range(image.ndim), 2)), feature.scale

    def derivative(scale, *axes):
        return ndimage.gaussian_filter(image, scale, [axes.count(a) for a in range(image.ndim)])

    if feature.filter == "gaussian":
        return derivative(sigma)[None]
    if feature.filter == "difference of gaussians":
        return (derivative(sigma) - derivative(0.66 * sigma))[None]
    if feature.filter == "laplacian":
        return ndimage.gaussian_laplace(image, sigma)[None]
    if feature.filter.startswith("hessian"):
        tensor = [derivative(sigma, *pair) for pair in pairs]
    else:
        slopes = [derivative(sigma, axis) for axis in range(image.ndim)]
        tensor = [ndimage.gaussian_filter(slopes[a] * slopes[b], sigma / 2) for a, b in pairs]
    if not feature.filter.endswith("eigenvalues"):
        return np.stack(tensor)
    matrices = np.zeros((*image.shape, image.ndim, image.ndim), np.float32)
    for (a, b), values in zip(pairs, tensor, strict=True):
        matrices[..., b, a] = values
    return np.moveaxis(np.linalg.eigvalsh(matrices)[..., ::-1], -1, 0)


def filter_bank(shape):
    image = next(simulate(shape, 100, radius=11.7)).image.astype(np.float32)
    image -= image.mean()
    bank, ours, peer, errors = FilterBank.of(image), {}, {}, {}
    for feature in TABLE_4_1:
        kept = []
        ours[feature] = one_thread(partial(feature.of, bank), 2)
        peer[feature] = one_thread(lambda f=feature, k=kept: k.append(with_scipy(f, image)), 1)
        errors[feature] = np.abs(feature.of(bank) - kept[0]).max() / np.abs(kept[0]).max()
    show_ratio(f"Table 4.1 on {shape}", sum(ours.values()), sum(peer.values()), "scipy")
    plain = [feature for feature in TABLE_4_1 if "eigenvalues" not in feature.filter]
    show_ratio("  without eigenvalues", *(sum(map(t.get, plain)) for t in (ours, peer)), "scipy")
    for feature in sorted(errors, key=errors.get)[:-4:-1]:
        print(f"  differs by at most {errors[feature]:.1e} of the largest value: {feature}")


def one_image():
    """Small nuclei are the slowest: the network sees the image at its full size."""
    for radius, count in ((5, 3000), (12, 600), (40, 60)):
        frame = next(simulate((1024, 1024), count, radius=radius))
        work = partial(segment, frame.image)
        alone, together = one_thread(work), seconds(work, 3)
        print(f"1,024 × 1,024, radius {radius}: {together:.2f} s; on one core {alone:.2f} s")
    live, rng = LiveScribbles(frame.image), np.random.default_rng(0)
    first, later = (
        seconds(partial(live.update, scribbled(frame.labels, rng, 1000))) for _ in range(2)
    )
    print(f"A preview of scribbles on it: at first {first:.2f} s, then {later:.2f} s")


def main():
    one_image()
    filter_bank((100, 200, 200))
    filter_bank((1024, 1024))
    images = sorted((real_data() / "nuclei" / "2d").glob("*_img.tif"))
    with tempfile.TemporaryDirectory() as scratch:
        out = ["-o", Path(scratch) / "out", "--force"]
        show_command("One image, first run", "segment", images[0], *out)
        show_command("One image", "segment", images[0], *out)
        show_command("40 images", "segment", *images, *out)


if __name__ == "__main__":
    main()
