"""Accuracy on real nuclei, and the links of a simulated embryo after `segment` and `track`."""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from scipy import ndimage
from skimage.feature import peak_local_max
from skimage.filters import threshold_otsu
from skimage.segmentation import watershed

from claret_nuclei import evaluate, open_stack, segment, simulate, train
from tests.benchmarks.harness import real_data, show_command
from tests.benchmarks.nuclei_training import collection


def scribbled(truth, rng, count=100):
    """Random voxels of each class."""
    scribbles = np.zeros(truth.shape, np.uint8)
    for value, region in ((1, truth == 0), (2, truth > 0)):
        scribbles.flat[rng.choice(np.flatnonzero(region), count, replace=False)] = value
    return scribbles


def labels_by(method, image, truth, spacing=None, dark=None):
    """Only the default and the scribbles are not told whether the nuclei are dark."""
    if method == "otsu":
        return with_otsu(image.mean(axis=2) if image.shape != truth.shape else image, truth, dark)
    if method == "scribbles":
        model = train(image, scribbled(truth, np.random.default_rng(0)), spacing)
        return segment(image, spacing, model=model).labels()
    return segment(
        image, spacing, method=method, dark=None if method == "default" else dark
    ).labels()


def with_otsu(image, truth, dark):
    """Smoothing, Otsu's threshold and a watershed on the distance map, told the true radius."""
    radius = np.sqrt(np.median(np.unique(truth[truth > 0], return_counts=True)[1]) / np.pi)
    smooth = ndimage.gaussian_filter(image * (-1.0 if dark else 1.0), radius / 8)
    mask = smooth > threshold_otsu(smooth)
    distance = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), radius / 8)
    peaks = peak_local_max(distance, max(round(0.7 * radius), 1), labels=mask, exclude_border=False)
    seeds = np.zeros(mask.shape, int)
    seeds[*peaks.T] = np.arange(1, len(peaks) + 1)
    return watershed(-distance, seeds, mask=mask)


def kinds(names, methods=("default", "threshold", "otsu")):
    """Prints the rows of a table in Markdown."""
    print("| Kind | Images |", " | ".join([methods[0], "worst", *methods[1:]]), "|")
    means = []
    for kind in names:
        pairs = collection.labeled_images(real_data(), kind, held_out=True)
        dark = kind in (*collection.BOWL_STAINS, "bright_field")
        scores = [
            [evaluate(labels_by(method, *pair, dark=dark), pair[1]).f1_iou50 for pair in pairs]
            for method in methods
        ]
        means.append(mean := np.mean(scores, axis=1))
        cells = " | ".join(f"{value:.2f}" for value in (mean[0], min(scores[0]), *mean[1:]))
        print(f"| `{kind}` | {len(pairs)} | {cells} |", flush=True)
    print("Mean over the kinds:", np.mean(means, axis=0).round(3))


def warnings():
    """How often a poor result is called doubtful, and how often a good one."""
    results = []
    for kind in (*collection.TRAINED_KINDS, *collection.UNSEEN_KINDS):
        for image, truth in collection.labeled_images(real_data(), kind, held_out=True):
            found = segment(image)
            results.append((evaluate(found.labels(), truth).f1_iou50, bool(found.warnings)))
    for low, high in ((0, 0.6), (0.6, 0.8), (0.8, 1.01)):
        flags = [flag for score, flag in results if low <= score < high]
        print(f"F1 from {low} to {high:.1f}: {sum(flags)} of {len(flags)} are called doubtful")


def volumes():
    folder = real_data() / "nuclei" / "blastocyst_3d"
    blastocyst = open_stack(folder / "blastocyst.tif").scenes[0]
    cases = {
        f"{n} cells": (*collection.embryo(real_data(), n), collection.EMBRYO_SPACING)
        for n in (16, 8)
    }
    cases["blastocyst"] = blastocyst, tifffile.imread(folder / "blastocyst_labels.tif"), None
    for name, (image, truth, spacing) in cases.items():
        for method in ("default", "threshold"):
            score = evaluate(labels_by(method, image, truth, spacing), truth).f1_iou50
            print(f"{name}, {method}: {score:.2f}", flush=True)


def without_full_truth():
    for path in sorted(real_data().glob("nuclei/fly_movie/*.tif")):
        print(path.name, [len(segment(frame).nuclei) for frame in tifffile.imread(path)])
    for path in sorted(real_data().glob("nuclei/partly_labeled/*_labels.png")):
        image = collection.read(path.with_name(re.sub(r"(_some)?_labels", "", path.name)))
        scores = evaluate(segment(image).labels(), collection.read(path))
        print(
            f"{path.name}: {scores.recall_iou50 * scores.true_nuclei:.0f} of {scores.true_nuclei}"
        )


def recovered_links(frames, labels, tracks):
    """How many true links there are, how many were recovered, and how many were reported.

    A true nucleus is the segment that covers most of it, unless another has more of that segment.
    """
    ids = tracks.set_index(["t", "label"])["id"].to_dict()
    parent_of, before, true, right = tracks.set_index("id")["parent"].to_dict(), [], 0, 0
    for t, (frame, found) in enumerate(zip(frames, labels, strict=True)):
        shared = np.zeros((len(frame.centers) + 1, found.max() + 1))
        np.add.at(shared, (frame.labels.ravel(), found.ravel()), 1)
        best, owner = shared[1:].argmax(axis=1), shared[1:].argmax(axis=0)
        now = [ids.get((t, label)) if owner[label] == i else None for i, label in enumerate(best)]
        if t:
            true += len(now)
            pairs = zip(now, frame.parents, strict=True)
            right += sum(n is not None and parent_of[n] == before[p] for n, p in pairs)
        before = now
    return true, right, int((tracks["parent"] >= 0).sum())


def embryo(seed):
    frames = list(simulate((32, 144, 144), 100, 15, spacing=(2, 1, 1), seed=seed))
    with tempfile.TemporaryDirectory() as scratch:
        movie, out = Path(scratch) / "movie.ome.tif", Path(scratch) / "out"
        tifffile.imwrite(movie, np.stack([f.image for f in frames]), metadata={"axes": "TZYX"})
        show_command("segment", "segment", movie, "--spacing", 2, 1, 1, "-o", out, "--no-report")
        show_command("track", "track", out / "objects.csv", "-o", out / "t.csv", "--no-report")
        labels, tracks = tifffile.imread(out / "movie_labels.tif"), pd.read_csv(out / "t.csv")
    true, right, reported = recovered_links(frames, labels, tracks)
    print(f"Embryo {seed}: {right} of {true} links ({right / true:.2%}); {reported} reported")


PARTS = {
    "held-out": lambda: kinds(collection.TRAINED_KINDS),
    "unseen": lambda: kinds(collection.UNSEEN_KINDS),
    "warnings": warnings,
    "volumes": volumes,
    "unlabeled": without_full_truth,
    "scribbles": lambda: kinds(["2d"], ("scribbles", "paper")),
    "embryo": lambda: embryo(seed=11),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or ("held-out", "unseen", "volumes", "unlabeled"):
        PARTS[part]()
