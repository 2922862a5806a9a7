"""“Saved” is true. A scan of the small grid opens at voxel (5, 6, 1)."""

import errno
import shutil

import openpyxl
import pytest
from playwright.sync_api import expect

import claret_mrsi as mrsi
from claret_mrsi import Label
from claret_workbench import editing
from tests.claret_workbench.server import click, open_page, press, says, serving, shown, tap

HERE = (5, 6, 1)


@pytest.fixture
def labels(folder, patients):
    for number in (1, 2):
        mrsi.write_scan(patients[number].scan, folder / f"sub-{number}.nii.gz")
    return folder / "sub-1.labels.csv"


def write(page, field, text):
    page.click(field)
    page.keyboard.type(text, delay=15)


def test_a_click_that_ends_a_note_is_not_lost(bench, labels):
    page = bench.open()
    bench.server.delay_s = 0.03  # the answer comes while the button is down
    write(page, "#note", "<b>=1</b>, x")
    expect(page.locator("#status")).not_to_have_text("Saved")
    click(page, "tumor", "#classes")
    press(page)
    assert mrsi.read_labels(labels) == {HERE: Label("", "tumor", "<b>=1</b>, x")}
    tap(page, "Enter", "End", "y")
    click(page, "sub-2")
    says(page, "#scans [aria-pressed=true]", "sub-2")
    press(page)
    assert mrsi.read_labels(labels)[HERE].note == "<b>=1</b>, xy"
    expect(page.locator("#note")).to_have_value("")


def test_a_scan_that_arrives_does_not_move_the_one_under_the_hand(bench, labels):
    page = bench.open()
    page.hover("#scans li:last-child button")
    page.mouse.down()
    shutil.copy(labels.with_name("sub-1.nii.gz"), labels.with_name("sub-0.nii.gz"))
    with page.expect_response(lambda answer: "sub-0" in answer.text()):
        pass
    page.wait_for_timeout(50)
    page.mouse.up()
    says(page, "#scans li:nth-child(3) [aria-pressed=true]", "sub-2")


def test_a_key_right_after_a_change_of_slice_labels_the_new_slice(bench, labels):
    page = bench.open()
    bench.server.delay_s = 0.4
    press(page, "PageDown", "t", "PageUp", "h")
    assert mrsi.read_labels(labels) == {(5, 6, 0): Label("", "tumor"), HERE: Label("", "healthy")}


def test_labels_that_an_older_copy_overwrote_are_named_and_restored(bench, labels):
    labels.write_text(older := "x;y;z;quality;class;rater\n0;0;0;Good;Tumour;AB\n")
    page = bench.open()
    press(page, *["Shift+ArrowLeft"] * 3, *["Shift+ArrowUp"] * 2, "t")
    mine = mrsi.read_labels(labels)
    labels.write_text(older + "1,1,0,poor,,CD\n".replace(",", ";"))
    says(page, "#alerts", "changed or removed 12 labels that you saved in sub-1")
    expect(page.locator("#status")).to_have_text("12 labels overwritten")
    page.reload()
    click(page, "Restore mine")
    press(page)
    assert mrsi.read_labels(labels) == mine | {(1, 1, 0): Label("poor")}
    assert "0,0,0,good,tumor,,AB" in labels.read_text()
    labels.write_text(older)
    click(page, "Keep the file's")
    expect(page.locator("#alerts")).to_be_empty()
    assert labels.read_text() == older


def test_a_conflict_stays_until_it_is_decided(bench, labels):
    one, other = bench.open(), bench.open()
    held = []
    other.route("**/api/state*", lambda route: held.append(route))
    while not held:
        other.wait_for_timeout(50)
    late = held[0].fetch()
    press(one, "t")
    tap(other, "h")
    held[0].fulfill(response=late)
    other.unroute("**/api/state*")
    says(other, "#unsaved", "was changed elsewhere, to: tumor")
    tap(other, "u", "ArrowUp", "g")
    says(other, "#scans li:first-child", "2 voxels")
    says(other, "#status", "Not saved: 2 changes")
    assert mrsi.read_labels(labels)[HERE] == Label("", "tumor")
    click(other, "Use mine")
    press(other)
    assert mrsi.read_labels(labels)[HERE] == Label("", "undecided")
    says(one, "#classes [aria-pressed=true]", "undecided")


def test_nothing_reads_saved_once_the_server_is_killed(browser, labels):
    with serving(labels.parent) as server:
        page = open_page(browser, server)
        press(page, "t")
        server.kill()
        tap(page, "g", "z")
        says(page, "#unsaved", "“good” in voxel 5, 6, 1")
        tap(page, "z")
        page.wait_for_timeout(200)
        says(page, "#status", "Not saved")
        page.context.close()
    assert mrsi.read_labels(labels) == {HERE: Label("", "tumor")}


def test_an_undo_that_failed_is_the_next_one_and_shows_its_place(bench, labels, monkeypatch):
    def locked(*_):
        raise PermissionError(errno.EACCES, "Permission denied", str(labels))

    page = bench.open()
    press(page, "h", "PageDown", "t")
    click(page, "sub-2")
    says(page, "#voxel", "5, 6, 1")
    with monkeypatch.context() as patch:
        patch.setattr(editing, "write_labels", locked)
        tap(page, "z", "z")
        says(page, "#unsaved", "sub-1.labels.csv cannot be used. It may be open in another")
    click(page, "Discard")
    press(page, "z")
    assert mrsi.read_labels(labels) == {HERE: Label("", "healthy")}
    says(page, "#message", "Undid “tumor” in voxel 5, 6, 0")
    says(page, "#voxel", "5, 6, 0")
    says(page, "#scans [aria-pressed=true]", "sub-1")
    with monkeypatch.context() as patch:
        patch.setattr(editing, "write_labels", locked)
        tap(page, "z")
        says(page, "#status", "Not saved")
    press(page, "z")
    assert mrsi.read_labels(labels) == {}
    press(page, "y", "Control+Shift+z")
    assert mrsi.read_labels(labels) == {HERE: Label("", "healthy"), (5, 6, 0): Label("", "tumor")}


def test_a_workbook_keeps_its_other_sheets(bench, labels):
    book = openpyxl.Workbook()
    book.active.title = "History"
    for row in [["visit", "dose"], *([n, f"=A{n}*2"] for n in range(2, 30))]:
        book.active.append(row)
    book.create_sheet("Labels").append(["x", "y", "z", "quality", "class"])
    book["Labels"].append([0, 0, 0, "good", "healthy"])
    book.save(path := labels.with_suffix(".xlsx"))
    press(bench.open(), "t")
    assert mrsi.read_labels(path) == {(0, 0, 0): Label("good", "healthy"), HERE: Label("", "tumor")}
    after = openpyxl.load_workbook(path)
    assert after.sheetnames == ["History", "Labels"]
    assert list(after["History"].values) == list(book["History"].values)


def test_escape_cancels_and_digits_keep_their_meaning(bench, labels):
    page = bench.open()
    for field in ("#note", "#other"):
        write(page, field, "nec")
        tap(page, "Escape")
        expect(page.locator(field)).to_have_value("")
    for name in ("necrosis", "edema"):
        write(page, "#other", name)
        press(page, "Enter")
    assert mrsi.read_labels(labels) == {HERE: Label("", "edema")}
    page.reload()
    shown(page)
    press(page, "1", "PageDown", "2")
    assert [each.class_name for each in mrsi.read_labels(labels).values()] == ["edema", "necrosis"]


def test_files_with_one_stem_are_both_named(bench, labels, patients):
    mrsi.write_scan(patients[0].scan, labels.with_name("sub-2.nii"))
    mrsi.write_labels({HERE: Label("good")}, labels)
    mrsi.write_labels({HERE: Label("poor")}, labels.with_suffix(".tsv"))
    page = bench.open()
    says(page, "#scans li:last-child", "sub-2.nii.gz and sub-2.nii have one name")
    says(page, "#alerts", "sub-1.labels.csv and sub-1.labels.tsv")
    click(page, "Set aside sub-1.labels.csv")
    says(page, "#qualities [aria-pressed=true]", "poor")
    assert labels.with_suffix(".csv.unused").exists()


def test_a_reload_returns_to_the_same_place_and_settings(bench, labels):
    shutil.copy(labels.with_name("sub-1.nii.gz"), labels.with_name("sub-3 <img src=x>.nii.gz"))
    page = bench.open()
    page.select_option("#organ", "prostate")
    click(page, "sub-3 <img src=x>")
    shown(page)
    tap(page, "PageDown", "ArrowLeft")
    place = page.inner_text("#voxel")
    click(page, "2 Train")
    page.click("summary")
    with page.expect_response(lambda answer: "5, 9" in (answer.request.post_data or "")):
        write(page, "[name='knn.k']", "5, 9")
    page.reload()
    expect(page.locator("[name='knn.k']")).to_have_value("5, 9")
    expect(page.locator("[name='knn.k']")).to_be_visible()
    says(page, "#train", "prostate")
    click(page, "1 Label")
    expect(page.locator("#voxel")).to_have_text(place)
    says(page, "#scans [aria-pressed=true]", "sub-3")
