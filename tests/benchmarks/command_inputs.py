"""For each command, an input of a given `Size`: its arguments, and the same work in Python.

The seeds serve nothing else.
"""

from enum import IntEnum
from pathlib import Path

import nibabel
import numpy as np
import tifffile

import claret
import claret_angiography as angiography
import claret_fusion as fusion
import claret_mrsi as mrsi
import claret_nuclei as nuclei
import claret_quantification as quantification
import claret_thermometry as thermometry
import claret_tracking as tracking
from tests.claret_tracking.references import as_table
from tests.simulation import frame, study

SEED = 90_210
GRIDS = (8, 8, 1), (30, 30, 8), (60, 60, 20)


class Size(IntEnum):
    SMALL = 0
    USUAL = 1
    TENFOLD = 2


def train(size):
    rows = (180, 2600, 26_000)[size]
    frame(rows=rows, channels=40, patients=20, seed=SEED).to_csv("t.csv", index=False)
    suite = claret.load_suite("thesis")
    return ["train", "t.csv", "--suite", "thesis", "-o", "s.h5"], lambda: suite.run("t.csv")


def cohort(size):
    patients, grid = ((4, (8, 8, 1)), (12, (18, 16, 1)), (120, (18, 16, 1)))[size]
    folder = mrsi.simulate_cohort(f"cohort{size}", patients=patients, grid=grid, seed=SEED)
    return ["train", folder, "-o", "s.h5"], lambda: claret.load_suite("brain").run(folder)


def _scan(size):
    name = f"sub-{size}"
    if not (path := Path(f"{name}_mrsi.nii.gz")).exists():
        mrsi.write_patient(mrsi.simulate_patient(seed=SEED, grid=GRIDS[size]), Path(), name, False)
    return path


def predict(size):
    if not Path("c.h5").exists():
        claret.load_suite("brain").run(mrsi.simulate_cohort("c", patients=6, seed=SEED)).save(
            "c.h5"
        )
    scan = _scan(size)
    words = ["predict", "c.h5", scan, "-o", "map"]
    return words, lambda: mrsi.predict_scan(claret.Study.load("c.h5"), scan)


def quantify(size):
    scan = quantification.simulate_grid(GRIDS[size], seed=SEED).scan
    mrsi.write_scan(scan, Path("q.nii"))
    return ["quantify", "q.nii", "-o", "amounts"], lambda: quantification.fit_peaks(scan)


def export(size):
    grid = ((8, 8, 1), (16, 16, 4), (32, 32, 10))[size]
    folder = mrsi.write_export(mrsi.simulate_patient(seed=SEED, grid=grid), f"export{size}")

    def work():
        return quantification.tumor_index(
            quantification.fit_scan(mrsi.read_export(folder).choose().scan)
        )

    return ["quantify", folder, "-o", "index", "--dicom", "pacs"], work


def fuse(size):
    shape, times = (((40, 40, 40), 1), ((240, 240, 200), 1), ((259, 259, 215), 2))[size]
    masks = fusion.simulate("biased", shape, 5, radius=shape[2] / 4, modalities=0, seed=SEED).masks
    masks = [np.kron(mask, np.ones((times,) * 3, "u1")) for mask in masks]
    names = [f"rater{number}.nii.gz" for number in range(5)]
    for mask, name in zip(masks, names, strict=True):
        nibabel.save(nibabel.Nifti1Image(mask, np.eye(4)), name)
    return ["fuse", *names, "-o", "fused.nii.gz"], lambda: fusion.fuse(masks).labels


def segment(size):
    shape, count = ((10, 60, 60), 8) if size == Size.SMALL else ((48, 136, 120), 75)
    image = next(nuclei.simulate(shape, count, spacing=(2, 1, 1), seed=SEED)).image
    image = np.tile(image, ((1, 1, 1), (1, 4, 4), (2, 8, 10))[size])
    tifffile.imwrite("n.tif", image)
    words = ["segment", "n.tif", "--spacing", 2, 1, 1, "-o", "nuclei"]
    return words, lambda: nuclei.segment(image, (2, 1, 1)).objects()


def plate(size):
    images = [each.image for each in nuclei.simulate((520, 696), 150, frames=2, seed=SEED)]
    (folder := Path(f"plate{size}")).mkdir()
    paths = [folder / f"A{well:02}_s1.tif" for well in range((2, 12, 120)[size])]
    for number, path in enumerate(paths):
        tifffile.imwrite(path, np.roll(images[number % 2], number, 0))
    words = ["segment", folder, "-o", "wells"]
    return words, lambda: [nuclei.segment(tifffile.imread(path)).objects() for path in paths]


def track(size):
    cells, frames = ((45, 10), (1500, 50), (15_000, 50))[size]
    truth = tracking.simulate(cells, frames, division=0.005, seed=SEED)
    as_table(truth).drop(columns="parent").to_csv("cells.csv", index=False)
    words = ["track", "cells.csv", "-o", "tracks.csv"]
    return words, lambda: tracking.Tracker().track(truth.detections)


def thermal(size):
    frames, slices = ((10, 1), (36, 6), (36, 60))[size]
    scene = thermometry.simulate_scene(SEED, size=256, frames=frames)
    values = np.repeat(scene.series.celsius, slices, axis=2)
    nibabel.save(nibabel.Nifti1Image(values, np.eye(4)), "heat.nii")
    series = thermometry.read_series("heat.nii", frame_time_s=3.5)
    words = ["thermal", "heat.nii", "--frame-time", 3.5, "--heating", 3.5, 21, "-o", "heat"]
    return words, lambda: thermometry.analyze(series, scene.heating)


def angio(size):
    shape, times = (((24, 96, 96), 1), ((12, 560, 360), 10), ((12, 560, 360), 100))[size]
    repeats, _ = angiography.Scene.random(shape, seed=SEED).scan()
    stored = np.lib.format.open_memmap(
        "oct.npy", "w+", "c8", (times * shape[0], *repeats.shape[1:])
    )
    stored.reshape(times, *repeats.shape)[:] = repeats
    stored.flush()
    words = ["angio", "oct.npy", "-o", "vessels"]
    return words, lambda: angiography.clean(angiography.open_volume("oct.npy"))


def _study(size, seed=SEED):
    data = frame(rows=(180, 2600, 26_000)[size], channels=40, patients=20, seed=seed)
    study(["ridge", "pcr", "naive-bayes"], data, folds=8).save(path := f"study{seed}.h5")
    return path


def report(size):
    path = _study(size)
    words = ["report", path, "-o", "r.html"]
    return words, lambda: claret.write_report(claret.Study.load(path), "r.html")


def validate(size):
    new = frame(rows=(180, 2600, 26_000)[size], channels=40, patients=20, seed=SEED + 9)
    new.assign(patient="new " + new.patient).to_csv("new.csv", index=False)
    words = ["validate", path := _study(size), "new.csv", "-o", "v.html"]
    return words, lambda: claret.validate(claret.Study.load(path), "new.csv")


def compare(size):
    paths = [_study(size, SEED + site) for site in range(5)]
    words = ["compare", *paths, "-o", "c.html"]
    return words, lambda: claret.compare_studies({path: claret.Study.load(path) for path in paths})


def info(size):
    scan = _scan(size)
    return ["info", scan], lambda: mrsi.read_scan(scan)


def convert(size):
    scan = _scan(size)
    words = ["convert", scan, "-o", "copy.nii.gz"]
    return words, lambda: mrsi.write_scan(mrsi.read_scan(scan), "copy.nii.gz")


COMMANDS = train, cohort, predict, quantify, export, fuse, segment, plate, track, thermal, angio
COMMANDS += report, validate, compare, info, convert
