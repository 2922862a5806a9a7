from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest

import claret
from claret.io import Image, load, open_image, save, write_image
from claret_mrsi import simulate_patient, write_scan
from claret_quantification import MetaboliteRatio, simulate_grid
from claret_quantification.components import RatioModel

AFFINE = np.diag([8.0, 8, 12, 1])


@pytest.fixture
def grid(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = simulate_grid((5, 4, 1), snr=30)
    write_scan(attrs.evolve(made.scan, affine=AFFINE), Path("scan.nii.gz"))
    return made


def test_the_command_writes_the_table_the_maps_and_the_report(cli, grid):
    mask = np.ones((5, 4, 1), bool)
    mask[0] = False
    write_image(Image(mask, AFFINE), Path("mask.nii"))
    summary = cli.json("quantify", "scan.nii.gz", "--mask", "mask.nii", "-o", "out")
    assert (summary["voxels"]["ok"], summary["voxels"]["masked"]) == (16, 4)
    table, image = pd.read_csv("out/voxels.csv"), open_image(Path("out/NAA.nii.gz"))
    assert list(table)[:9] == ["x", "y", "z", "Cho", "Cho_sd", "Cr", "Cr_sd", "NAA", "NAA_sd"]
    assert image.values[mask] == pytest.approx(grid.amplitudes[mask][:, 2], abs=0.08)
    assert image.values[table.x, table.y, table.z] == pytest.approx(table.NAA.fillna(0))
    assert np.allclose(image.affine, AFFINE)
    assert "A typical fit" in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("[peaks.A]\nppm = 2\nwidth = 3", "unknown key 'width'"),
        ("[peaks.A]\nppm = 2\ntied_to = 'B'", "earlier peak"),
        ("[peaks.A]\nppm = 2\nmultiplet = 'doublet'", "j_hz"),
        ("[peaks.A]\nppm = 20", "the spectrum covers"),
        ("[peaks.x]\nppm = 2", "Rename"),
        ("nucleus = '31P'\n[peaks.A]\nppm = 0", "31P"),
        ("", "empty"),
    ],
)
def test_a_bad_model_is_refused(cli, grid, model, message):
    Path("model.toml").write_text(model)
    assert message in cli.error("quantify", "scan.nii.gz", "--model", "model.toml", "-o", "out")
    assert not Path("out").exists()


def test_a_suppressed_scan_is_refused_as_the_water(cli, grid):
    words = "quantify", "scan.nii.gz", "--water", "scan.nii.gz", "-o", "out"
    assert "must be unsuppressed" in cli.error(*words)


def test_a_mask_on_another_grid_is_refused(cli, grid):
    write_image(Image(np.ones((4, 5, 1), bool), AFFINE), Path("mask.nii"))
    assert "mask.nii" in cli.error("quantify", "scan.nii.gz", "--mask", "mask.nii", "-o", "out")


@pytest.mark.parametrize(("organ", "marker"), [("brain", "NAA"), ("prostate", "Cit")])
def test_the_preprocessor_shows_tumors(organ, marker):
    patient = simulate_patient(organ, seed=1, grid=(12, 12, 1))
    step = claret.create("preprocessor", "metabolite-amplitudes", model=organ)
    block = step.transform(patient.scan.block())
    good = np.array([label.quality == "good" for label in patient.labels.values()])
    cho, other = (block.values[good, block.channels.index(name)] for name in ("Cho", marker))
    assert np.corrcoef(cho / (cho + other), patient.tumor_share.ravel()[good])[0, 1] > 0.7


def test_a_stored_step_needs_its_models_file_no_more(grid):
    Path("mine.toml").write_text("[peaks.Mine]\nppm = 2.01")
    save(claret.create("preprocessor", "metabolite-amplitudes", model="mine.toml"), "step.h5")
    Path("mine.toml").unlink()
    assert load("step.h5", claret.Preprocessor).transform(grid.scan.block()).channels == ("Mine",)


@pytest.mark.parametrize("name", ["metabolite-amplitudes", "metabolite-ratio"])
def test_the_components_keep_their_contracts(cli, name):
    assert "FAIL" not in cli("plugins", "check", name).output


@pytest.mark.parametrize("organ", ["brain", "prostate"])
def test_the_ratio_shares_the_suites_water_removal_and_gets_the_same_amplitudes(organ):
    water, amplitudes = MetaboliteRatio(organ).preprocessors()
    assert water == claret.load_suite(organ).preprocessors[0]
    block = simulate_patient(organ, seed=2, grid=(8, 8, 1)).scan.block()
    alone = amplitudes.replace(remove_water=True).transform(block).values
    shared = amplitudes.transform(water.transform(block)).values
    assert np.median(np.abs(shared - alone)) < 1e-3 * np.median(np.abs(alone))


def test_a_stored_ratio_model_opens_and_ignores_the_scale():
    model = load(Path(__file__).with_name("ratio_model.h5"), RatioModel)
    amplitudes = np.array([[0.55, 0.6, 1.0], [1.2, 0.45, 0.3]])
    scores = MetaboliteRatio().score(model, amplitudes)
    assert scores.argmax(axis=1).tolist() == [0, 1]
    assert MetaboliteRatio().score(model, 1e6 * amplitudes) == pytest.approx(scores)
