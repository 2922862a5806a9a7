"""Accuracy on real nuclei, and the links of a simulated embryo after `segment` and `track`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from claret_nuclei import evaluate, segment, simulate, train
from tests.benchmarks.harness import real_data, show_command

EMBRYO_SPACING = (2.18, 1, 1)


def scribbled(truth, rng, count=100):
    """Random voxels of each class."""
    scribbles = np.zeros(truth.shape, np.uint8)
    for value, region in ((1, truth == 0), (2, truth > 0)):
        scribbles.flat[rng.choice(np.flatnonzero(region), count, replace=False)] = value
    return scribbles


def labels_by(method, image, truth, spacing):
    if method != "scribbles":
        return segment(image, spacing, method=method).labels()
    model = train(image, scribbled(truth, np.random.default_rng(0)), spacing)
    return segment(image, spacing, model=model).labels()


def scores(method, pattern, ending, spacing=None):
    for path in sorted((real_data() / "nuclei").glob(pattern)):
        image, truth = tifffile.imread(path), tifffile.imread(str(path)[:-7] + ending)
        yield evaluate(labels_by(method, image, truth, spacing), truth).f1_iou50


def real_images(method):
    flat = np.array(list(scores(method, "2d/*_img.tif", "mask.tif")))
    embryos = np.round(list(scores(method, "3d/*_raw.tif", "nsn.tif", EMBRYO_SPACING)), 3)
    print(
        f"{method}: F1 at IoU 0.5 in 2D {flat.mean():.3f} (tuning half {flat[::2].mean():.3f}, "
        f"other half {flat[1::2].mean():.3f}, worst {flat.min():.2f}); embryos {embryos}",
        flush=True,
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


if __name__ == "__main__":
    for part in sys.argv[1:] or ("default", "scribbles", "paper", "embryos"):
        if part == "embryos":
            for seed in (11, 12, 13):
                embryo(seed)
        else:
            real_images(part)
