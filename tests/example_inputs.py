"""The files that each page's commands name, simulated into the working folder."""

from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import tifffile

import claret_angiography as angiography
import claret_fusion as fusion
import claret_mrsi as mrsi
import claret_nuclei as nuclei
import claret_quantification as quantification
import claret_thermometry as thermometry
import claret_tracking as tracking
from claret.io import Image, write_image
from tests.claret_tracking.references import as_table
from tests.simulation import basis_text, frame, metabolite, study


def write(name, values):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    write_image(Image(values), Path(name))


def scans():
    small = {"grid": (10, 10, 1), "points": 256}
    mrsi.simulate_cohort("cohort", patients=5, **small)
    export()
    for name in ("scan.nii.gz", "new-scan.nii.gz"):
        mrsi.write_scan(mrsi.simulate_patient(seed=99, **small).scan, name)


def export():
    mrsi.write_export(mrsi.simulate_patient(grid=(10, 10, 1), points=256), "export")


def tables():
    frame(rows=120).rename(columns={"label": "diagnosis"}).to_csv("spectra.csv", index=False)
    frame(rows=9, seed=9).to_csv("new.csv", index=False)
    for site in (1, 2, 3):
        study(data=frame(seed=site)).save(f"site{site}.h5")


def diabetes():
    for prefix, seed in (("", 0), ("new-", 1)):
        table = frame(rows=48, patients=48, seed=seed).rename(index=f"{prefix}S{{}}".format)
        np.exp(table.iloc[:, 2:]).to_csv(f"{prefix}plasma.csv.gz", index_label="QMDiab-ID")
        age, bmi = np.random.default_rng(seed).normal([50, 28], [10, 4], (48, 2)).T
        known = {"AGE": age, "GENDER": np.arange(48) % 2, "BMI": bmi, "T2D": table.label == "tumor"}
        pd.DataFrame(known).astype({"T2D": int}).to_csv(
            f"{prefix}samples.csv", index_label="QMDiab-ID"
        )


def peaks():
    table = frame(rows=48).rename(columns={"label": "diagnosis"}).rename(index="S{}".format)
    table.iloc[:, :2].to_csv("samples.csv", index_label="sample")
    np.exp(table.iloc[:, 2:]).T.to_csv("peaks.csv")


def spectra():
    mrsi.write_scan(quantification.simulate_grid((3, 3, 1), points=256).scan, "scan.nii.gz")
    Path("press.BASIS").write_text(basis_text())
    time = np.arange(512) * 1e-3
    noise = np.random.default_rng(0).normal(0, 0.1, 1024).view(complex)
    fids = {"voxel": metabolite("Cr", time) + metabolite("NAA", time), "water": 1e4 + 0 * time}
    for name, fid in fids.items():
        scan = mrsi.Scan((fid * np.exp(-9 * time) + noise).reshape(1, 1, 1, -1), 1e-3, 123.2)
        mrsi.write_scan(scan, f"{name}.nii.gz")


def raters():
    for case in range(3):
        for name, mask in zip("abc", fusion.simulate(raters=3, seed=case).masks, strict=True):
            write(f"cases/{case}/{name}.png", mask)
    case = fusion.simulate("biased", (24, 24, 24), 3, radius=7, modalities=2)
    for number, (name, mask) in enumerate(zip(["anna", "ben", "carl"], case.masks, strict=True)):
        write(f"{name}.nii.gz", mask)
        write(f"rater{number}.nii.gz", mask)
    for name in ("flair", "t1", "t2", "new_t1", "new_t2"):
        write(f"{name}.nii.gz", case.images[int("2" in name)])
    votes = {"item": [1, 1, 2, 2], "rater": [*"abab"], "label": [*"xxyx"]}
    pd.DataFrame(votes).to_csv("votes.csv", index=False)


def microscopy():
    flat = [each.image for each in nuclei.simulate((90, 90), 12, frames=3)]
    write("well.tif", flat[0])
    write("plate/A01/site1.tif", flat[1])
    write("plate/A02/site1.tif", flat[2])
    tifffile.imwrite("movie.ome.tif", np.stack([flat, flat], 1), metadata={"axes": "TCYX"})
    deep = list(nuclei.simulate((10, 48, 48), 5, frames=2, spacing=(4, 1, 1)))
    for t, each in enumerate(deep):
        write(f"t{t}.tif", each.image)
    marked = np.random.default_rng(0).random((10, 48, 48)) < 0.02
    write("marks.tif", np.uint8(marked * (1 + (deep[0].labels > 0))))


def lineages():
    table = as_table(tracking.simulate(20, 6))
    table.to_csv("lineage.csv", index=False)
    table.drop(columns="parent").to_csv("cells.csv", index=False)
    frames = list(nuclei.simulate((10, 48, 48), 5, frames=3, spacing=(4, 1, 1)))
    write("raw.tif", np.stack([each.image for each in frames]))
    for t, each in enumerate(frames):
        write(f"labels/t{t}.tif", each.labels)


def sonication():
    series = thermometry.simulate_scene(size=64, spots=1).series
    phase = np.angle(np.exp(-0.0963j * series.celsius))
    for name, values in (("series", series.celsius), ("phase", phase)):
        image = nibabel.Nifti1Image(values, np.eye(4))
        image.header.set_zooms((1, 1, 3, 3.5))
        nibabel.save(image, f"{name}.nii.gz")
    write("anatomy.nii.gz", series.magnitude)


def vessels():
    repeats, truth = angiography.Scene.random((20, 96, 96)).scan()
    for name in ("scan.npy", "other.npy"):
        np.save(name, repeats)
    write("labels.tif", np.uint8((truth + 1) * (np.arange(20) % 9 == 0)[:, None, None]))
    write("images/a.png", np.uint8(255 * truth.any(axis=1)))


INPUTS = {
    "README": scans,
    "clinic": export,
    "mrsi": scans,
    "suites": tables,
    "tables": peaks,
    "study": diabetes,
    "quantification": spectra,
    "fusion": raters,
    "nuclei": microscopy,
    "tracking": lineages,
    "thermometry": sonication,
    "angiography": vessels,
}
