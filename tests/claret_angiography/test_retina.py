import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
from scipy import ndimage
from skimage import filters

from claret.imaging import dice
from claret.io import open_image
from claret_angiography import (
    Scene,
    Volume,
    analyze_en_face,
    binarize,
    clean,
    depth_slab,
    find_surface,
    named_threshold,
    simulate_macula,
)

IMAGE, TRUTH = simulate_macula(size=200, fovea_px=25)


def test_a_dense_bed_has_its_density_and_its_avascular_zone():
    found = analyze_en_face(IMAGE, (10, 10))
    assert dice(found.measures.vessels, TRUTH) > 0.85 and not found.notes
    assert found.measures.area_density == pytest.approx(TRUTH.mean(), rel=0.1)
    assert found.record()["faz_area_mm2"] == pytest.approx(np.pi * 0.24**2, rel=0.08)
    assert found.record()["faz_circularity"] > 0.85
    assert 0.02 < found.record()["large_vessel_density"] < 0.1


def test_density_falls_with_the_capillaries():
    cases = [simulate_macula(1, 160, dropout, 15) for dropout in (0, 0.2, 0.4, 0.6, 0.8, 1)]
    densities = [binarize(image).mean() for image, _ in cases]
    assert (np.diff(densities) < -0.03).all()
    assert densities == pytest.approx([truth.mean() for _, truth in cases], abs=0.035)


def test_a_bed_without_an_avascular_zone_and_an_enlarged_one():
    assert binarize(IMAGE[:70]).mean() == pytest.approx(TRUTH[:70].mean(), rel=0.1)
    assert analyze_en_face(IMAGE[:70]).avascular_zone is None
    assert binarize(ndimage.zoom(IMAGE, 3)).mean() == pytest.approx(TRUTH.mean(), rel=0.12)


@pytest.mark.parametrize("grain", [0, 1, 2.5])
@pytest.mark.parametrize("speckle", [False, True])
def test_noise_of_any_grain_has_no_vessels(grain, speckle):
    real, imaginary = ndimage.gaussian_filter(
        np.random.default_rng(0).normal(size=(2, 200, 200)), (0, grain, grain)
    )
    assert binarize(np.hypot(real, imaginary) if speckle else real).mean() < 0.002


def test_maculas_of_another_simulator(real_data):
    for path in sorted(real_data.glob("angiography/simulated_retina/*_vessels.png"))[6:9]:
        image = open_image(str(path).replace("_vessels", "")).values
        found, truth = analyze_en_face(image.astype(float)).measures, open_image(path).values > 0
        assert dice(found.vessels, truth) >= 0.78
        assert found.area_density == pytest.approx(truth.mean(), rel=0.1)


def test_phansalkar_matches_its_authors_flow_voids_and_the_default_declines(real_data):
    slab = open_image(real_data / "angiography/choriocapillaris/slab.png").gray().values
    voids = open_image(real_data / "angiography/choriocapillaris/slab_flow_voids.png").gray().values
    share = np.mean(voids > voids.min())
    assert named_threshold(slab, "phansalkar").mean() == pytest.approx(
        max(share, 1 - share), abs=0.05
    )
    assert "not resolved" in analyze_en_face(slab[:600:3, :600:3].astype(float)).notes[0]


def test_named_thresholds_follow_their_formulas():
    assert np.array_equal(named_threshold(IMAGE, "otsu"), filters.threshold_otsu(IMAGE) < IMAGE)
    disk = np.hypot(*np.ogrid[-4:5, -4:5]) <= 4
    mean, spread = (
        ndimage.generic_filter(IMAGE[:40], f, footprint=disk, mode="nearest")
        for f in (np.mean, np.std)
    )
    assert dice(named_threshold(IMAGE[:40], "niblack", 4), mean + 0.2 * spread < IMAGE[:40]) > 0.999


def test_sectors_regions_and_a_bad_file_in_the_folder(cli, tmp_path):
    (tmp_path / "in").mkdir()
    image = IMAGE.copy()
    image[:, :60] = 0.1 + 0.03 * np.random.default_rng(0).normal(size=(200, 60))
    PIL.Image.fromarray((200 * image).clip(0, 255).astype("u1")).save(tmp_path / "in/a.tif", "PNG")
    (tmp_path / "in/b.png").write_text("no picture")
    words = "angio", tmp_path / "in", "-o", tmp_path / "out", "--force", "--no-report"
    assert "b.png" in cli.json(*words, "--pixel-size", 15, "--eye", "right")["skipped"][0]
    density = pd.read_csv(tmp_path / "out/regions.csv", index_col="region").area_density
    assert density["parafovea temporal"] < 0.4 * density["parafovea nasal"]
    tifffile.imwrite(
        tmp_path / "r.tif", np.where(np.indices(image.shape)[1] < 55, 7, 2).astype("u1")
    )
    right, left = cli.json(*words, "--regions", tmp_path / "r.tif")["regions"]
    assert (left["region"], left["pixels"]) == ("7", 11_000)
    assert left["area_density"] < 0.01 < 0.3 < right["area_density"]


def test_slabs_share_out_the_volume_and_follow_its_surface():
    repeats, _ = Scene.random((12, 96, 96), seed=1).scan(None)
    rng = np.random.default_rng(0)
    air = np.abs(repeats[:, :, :2]).mean() * (rng.normal(size=(12, 5, 20, 96)) + 0j)
    surface = find_surface(Volume(repeats))
    lower = find_surface(Volume(np.concatenate([air[:, : repeats.shape[1]], repeats], axis=2)))
    assert np.median(lower - surface) == 20
    whole = clean(Volume(repeats))
    upper, deep = depth_slab(whole, 0, 40), depth_slab(whole, 40, 96)
    assert np.array_equal(upper.mask[:, :40], whole.mask[:, :40]) and not upper.mask[:, 40:].any()
    assert np.array_equal(np.maximum(upper.projection, deep.projection), whole.projection)
    assert np.array_equal(depth_slab(whole, 10, 96, np.full((12, 96), 30)).mask, deep.mask)
