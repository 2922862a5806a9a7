"""The page leads from an empty folder or a PACS export to a study."""

import gzip
import shutil

import attrs
import pydicom
from playwright.sync_api import expect

import claret
import claret_mrsi as mrsi
from claret_mrsi import Label
from tests.claret_workbench.server import click, press, saved_file, says, shown


def test_whatever_blocks_training_is_mended_on_the_page(bench, folder, patients, tmp_path):
    def add(name, number, more=(), **changes):
        mrsi.write_scan(attrs.evolve(patients[number].scan, **changes), folder / f"{name}.nii")
        mrsi.write_labels(patients[number].labels | dict(more), folder / f"{name}.labels.csv")

    page = bench.open(wait=False)
    says(page, "main", "There are no MR spectra in this folder yet")
    click(page, "2 Train")
    says(page, "[data-class=tumor]", "Needs 3 more patients")
    add("sub-1", 0, {(5, 5, 0): Label("good", "necrosis"), (5, 6, 0): Label("good", "tumro")})
    mrsi.write_scan(patients[4].scan, folder / "sub-9.nii")
    says(page, "[data-class=tumor]", "1 patientsub-1Needs 2 more patients. Open sub-9")
    expect(page.locator("#train")).to_be_disabled()

    necrosis = {(5, 5, 0): Label("good", "necrosis")}
    add("sub-2", 1, necrosis, echo_time_ms=144)
    add("visit", 2, necrosis)
    add("sub-4", 0)
    (folder / "sub-5.nii.gz").write_bytes(b"damaged")
    shutil.copy(folder / "sub-4.labels.csv", folder / "sub-5.labels.csv")
    (folder / "cohort.csv").write_text("scan,subject,site\nsub-1,sub-1,A\ngone,p,B\n")
    click(page, "Remove their rows")
    page.fill("[name=pseudonym]", "007")
    click(page, "Name the patient")
    says(page, "#plan", "sub-1 and sub-4 hold the same signals")
    click(page, "Leave out sub-4")
    expect(page.locator("#plan .alert")).to_have_count(1)
    click(page, "Accept several protocols")
    expect(page.locator("#plan .alert")).to_have_count(0)
    click(page, "Leave out", "[data-class=tumro]")
    says(page, "[data-class=tumro]", "Left out")
    expect(page.locator("#train")).to_be_disabled()
    click(page, "Yes", "[data-class=necrosis]")
    says(page, "#plan", "cannot be opened: sub-5")

    page.click("summary")
    page.fill("[name='knn.k']", "many")
    click(page, "Train the")
    says(page, "#alerts", "many")
    page.fill("[name='knn.k']", "5, 9")
    click(page, "Train the")
    click(page, "Cancel")
    says(page, "#stage", "Canceled")
    assert not (folder / "study.h5").exists()
    for name in ("pcr", "forest", "metabolite-ratio"):
        page.uncheck(f"[name='{name}']")
    click(page, "Train the")
    says(page, "#stage", "Finished")
    expect(page.frame_locator("#report").locator("h1")).to_be_visible()
    assert "ridge" in saved_file(page, "Save the report", tmp_path / "r.html").read_text("utf-8")
    assert "--" not in page.inner_text("body")
    study = claret.Study.load(folder / "study.h5")
    assert study.task("class").classifiers["knn"].tuning.candidates == ({"k": 5}, {"k": 9})
    maps = mrsi.predict_scan(study, folder / "sub-9.nii")
    assert set(maps.classes) == {"healthy", "necrosis", "tumor"}
    assert set(maps.tumor_classes) == {"necrosis", "tumor"}
    assert (folder / "cohort.csv").read_text() == "scan,patient,site\nsub-1,sub-1,A\nvisit,007,\n"


def test_an_export_appears_is_paired_and_leaves_no_identity(bench, folder, patients, tmp_path):
    identity = ["Quokka", "Zelda", "7654321", "20190407"]
    export = mrsi.write_export(patients[1], tmp_path / "Quokka", "Quokka^Zelda", *identity[2:])
    (water,) = export.rglob("SE000004/*")
    rival = pydicom.dcmread(water)  # as near to the scan, which is series 3
    rival.SeriesNumber, rival.SeriesInstanceUID = 2, "1.2.3"
    rival.SeriesDescription = "water Quokka"
    rival.save_as(export / "rival")
    page = bench.open(wait=False)
    says(page, "main", "no MR spectra")
    export = export.rename(folder / export.name)
    shown(page)
    expect(page.locator("#scans li")).to_have_count(1)
    says(page, "#about", "The anatomy is series 2-2 (t2_tse_tra)")
    says(page, "#about", "Which water reference is this scan's?")
    press(page, "t")
    page.select_option("#pair-water", "4")
    says(page, "#about", "The water reference is series 4")
    click(page, "3 Read")
    page.select_option("#layer", "NAA")
    says(page, "#answer", "NAA (mM)")
    for text, file in {"Table": "t.csv", "PNG": "m.png", "Report": "r.html"}.items():
        saved_file(page, text, tmp_path / file)
    assert not any(word in page.inner_text("body") for word in identity)
    click(page, "Whose scan is this?")
    says(page, "#about", "Quokka Zelda, 7654321")

    other = mrsi.write_export(patients[2], tmp_path / "other").rename(folder / "other")
    expect(page.locator("#scans li")).to_have_count(2)
    says(page, "#about", "The water reference is series 1.4")
    shutil.rmtree(other)
    shutil.rmtree(export)
    (scan,) = mrsi.list_cohort(folder)
    assert mrsi.read_labels(scan.labels) == {(5, 6, 1): Label("", "tumor")}
    assert scan.anatomy and scan.patient and list(folder.glob("*_mrsref.nii.gz"))
    says(page, "#about", f"The anatomy is {scan.anatomy.name}")
    for file in (each for each in tmp_path.rglob("*") if each.is_file()):
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        written = content + str(file.relative_to(tmp_path)).encode()
        assert not any(word.encode() in written for word in identity), file


def test_dicom_that_is_named_as_a_cohort_keeps_its_names(bench, folder, patients, tmp_path):
    for number in (1, 2):  # an anonymizer may give both the same IDs
        export = mrsi.write_export(patients[number], tmp_path / str(number))
        next(export.rglob("SE000003/*")).rename(folder / f"sub-{number}.dcm")
    page = bench.open()
    press(page, "t")
    assert list(mrsi.read_labels(folder / "sub-1.labels.csv")) == [(5, 6, 1)]
    page.click("#about summary")
    page.fill("[name=pseudonym]", "sub-2")
    click(page, "Name the patient")
    says(page, "#scans", "sub-1sub-2: 1 voxel labeledsub-2sub-2: 0 voxels")


def test_a_patient_keeps_the_pseudonym_in_later_exports(patients, tmp_path):
    visits = [("A1", "20200101"), ("A1", "20210101"), ("B2", "20200101")]
    found = []
    for number, (patient, date) in enumerate(visits):
        folder = mrsi.write_export(patients[number], tmp_path / str(number), "N", patient, date)
        found += mrsi.read_export(folder).listing()
    assert found[0].patient == found[1].patient != found[2].patient
    assert len({each.name for each in found}) == 3
