"""Every command on a small and a large input: as a process on one core and on all, and in Python.

"First run" has an empty numba cache. The inputs' seeds and sizes serve nothing else.
"""

import os
import sys
import tempfile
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
from tests.benchmarks.harness import run_command, seconds
from tests.claret_tracking.references import as_table
from tests.simulation import frame

SEED = 4711


def train(large):
    frame(rows=20_000 if large else 200, channels=40, patients=20, seed=SEED).to_csv(
        "t.csv", index=False
    )
    return ["t.csv", "--suite", "thesis", "-o", "s.h5"], lambda: claret.load_suite("thesis").run(
        "t.csv"
    )


def predict(large):
    if not Path("c.h5").exists():
        cohort = mrsi.simulate_cohort("cohort", patients=6, seed=SEED)
        claret.load_suite("brain").run(cohort).save("c.h5")
    patient = mrsi.simulate_patient(seed=SEED, grid=(40, 40, 12) if large else (8, 8, 1))
    scan = mrsi.write_patient(patient, Path(), "sub-x", labeled=False)
    return ["c.h5", scan, "-o", "map"], lambda: mrsi.predict_scan(claret.Study.load("c.h5"), scan)


def quantify(large):
    scan = quantification.simulate_grid((48, 48, 10) if large else (8, 8, 1), seed=SEED).scan
    mrsi.write_scan(scan, Path("q.nii"))
    return ["q.nii", "-o", "amounts"], lambda: quantification.fit_peaks(scan)


def fuse(large):
    size = (280,) * 3 if large else (40,) * 3
    masks = fusion.simulate("biased", size, 5, radius=size[0] / 4, modalities=0, seed=SEED).masks
    names = [f"rater{number}.nii.gz" for number in range(5)]
    for mask, name in zip(masks, names, strict=True):
        nibabel.save(nibabel.Nifti1Image(mask.astype("u1"), np.eye(4)), name)
    return [*names, "-o", "fused.nii.gz"], lambda: fusion.fuse(masks).labels


def segment(large):
    shape, count = ((384, 384), 100) if large else ((200, 200), 30)
    image = next(nuclei.simulate(shape, count, seed=SEED)).image
    tifffile.imwrite("n.tif", image := np.tile(image, (16, 16)) if large else image)
    return ["n.tif", "-o", "nuclei"], lambda: nuclei.segment(image).objects()


def track(large):
    truth = tracking.simulate(*(5000, 40) if large else (40, 10), division=0.005, seed=SEED)
    as_table(truth).drop(columns="parent").to_csv("cells.csv", index=False)
    return ["cells.csv", "-o", "tracks.csv"], lambda: tracking.Tracker().track(truth.detections)


def thermal(large):
    scene = thermometry.simulate_scene(SEED, size=256, frames=40 if large else 10)
    image = nibabel.Nifti1Image(
        np.repeat(scene.series.celsius, 30 if large else 1, axis=2), np.eye(4)
    )
    nibabel.save(image, "heat.nii")
    series = thermometry.read_series("heat.nii", frame_time_s=3.5)
    words = ["heat.nii", "--frame-time", 3.5, "--heating", 3.5, 21, "-o", "heat"]
    return words, lambda: thermometry.analyze(series, scene.heating)


def angio(large):
    repeats, _ = angiography.Scene.random(
        (24, 256, 256) if large else (24, 96, 96), seed=SEED
    ).scan()
    np.save("oct.npy", np.tile(repeats, (40, 1, 1, 1)) if large else repeats)
    return ["oct.npy", "-o", "vessels"], lambda: angiography.clean(
        angiography.open_volume("oct.npy")
    )


def row(prepare):
    words, work = prepare(large=False)
    command = prepare.__name__, "--force"
    os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=".")
    first, _ = run_command(*command, *words)
    small, _ = run_command(*command, *words)
    small_python = seconds(work, 2)
    words, work = prepare(large=True)
    alone, _ = run_command(*command, *words, "--jobs", 1)
    together, gigabytes = run_command(*command, *words)
    del os.environ["NUMBA_CACHE_DIR"]
    print(
        f"| `{prepare.__name__}` | {first:.1f} | {small:.1f} | {small_python:.2f} | {together:.1f} "
        f"| {seconds(work):.1f} | {gigabytes:.2f} | {alone / together:.2f}× |",
        flush=True,
    )


if __name__ == "__main__":
    print("| | First run | Small | in Python | Large | in Python | GB | All cores |")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for each in (train, predict, quantify, fuse, segment, track, thermal, angio):
            if each.__name__ in (sys.argv[1:] or [each.__name__]):
                row(each)
