from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, ndimage, stats
from scipy.special import betaln, logsumexp

from claret import installed, io, using
from claret.imaging import dice
from claret_fusion import Panel, Segmenter, Votes, fuse, simulate
from claret_fusion.features import ImageFeatures
from claret_fusion.methods.factors import GammaPrecision
from claret_fusion.methods.logistic import fit_logistic

FUSERS = {
    name: cls
    for name, cls in installed().working("fuser").items()
    if "claret_fusion" in cls.__module__
}
LEARNERS = [name for name, cls in FUSERS.items() if cls.uses_images]
VARIATIONAL = ["staple", "continuous-staple", "raykar", *(f"hybrid-{n}" for n in range(1, 5))]
CASE, NEW = simulate(), simulate(seed=1)
SMALL = simulate(shape=(48, 48), radius=15)


@pytest.mark.parametrize("method", FUSERS)
def test_every_model_finds_the_lesion_with_equal_raters(method):
    assert len(FUSERS) == 15
    assert dice(fuse(Panel.of(CASE.masks, images=CASE.images), method).labels, CASE.truth) > 0.85


@pytest.mark.parametrize("method", FUSERS)
def test_every_model_copes_with_empty_full_and_single_masks(method):
    def labels(masks):
        fusion = fuse(Panel.of(masks, images=SMALL.images), method)
        assert np.isfinite(fusion.table).all()
        return fusion.labels

    assert not labels(0 * SMALL.masks).any()
    assert labels(np.ones_like(SMALL.masks)).all()
    assert dice(labels([SMALL.truth]), SMALL.truth) > 0.9


@pytest.mark.parametrize("method", FUSERS)
def test_every_model_takes_several_labels_and_skipped_rows(method):
    masks = np.hstack([3 * CASE.masks, 255 * NEW.masks])[:, ::2, ::2].astype(np.int16)
    truth = np.vstack([3 * CASE.truth, 255 * NEW.truth])[::2, ::2]
    images = np.random.default_rng(0).normal(100, 8, (2, *truth.shape)) + 40 * np.array(
        [truth == 3, truth == 255]
    )
    masks[:3, ::3] = -1
    labels = fuse(Panel.of(masks, images=images, unrated=-1), method).labels
    assert set(np.unique(labels)) == {0, 3, 255}
    assert min(dice(labels[::3] == n, truth[::3] == n) for n in (3, 255)) > 0.85


@pytest.mark.parametrize("method", VARIATIONAL)
def test_the_evidence_bound_never_falls(method):
    masks = SMALL.masks.astype(float)
    masks[0, :20] = np.nan
    (bounds,) = fuse(Panel.of(masks, images=SMALL.images), method).bounds
    assert len(bounds) > 5
    assert np.diff(bounds).min() > -1e-9 * abs(bounds[-1])


def test_staples_bound_lies_just_below_the_evidence_by_enumeration():
    said = np.array([[1, 1, 1, 0, 0, 0, 1], [1, 1, 0, 0, 0, 0, 1], [1, 1, 1, 0, 0, 1, 1]], bool)

    def log_marginal(hits, a, b):
        return np.sum(betaln(a + hits.sum(-1), b + (~hits).sum(-1)) - betaln(a, b))

    truths = map(np.array, product([False, True], repeat=7))
    evidence = logsumexp(
        [
            log_marginal(t, 2, 2)
            + log_marginal(said[:, t], 10, 2)
            + log_marginal(~said[:, ~t], 10, 2)
            for t in truths
        ]
    )
    rater, item = np.indices(said.shape).reshape(2, -1)
    assert (
        evidence - 0.5
        < fuse(Votes.of(item, rater, said.ravel()), "staple").evidence_bound
        < evidence
    )


def test_a_precisions_bound_is_the_marginal_likelihood_of_known_values():
    values = np.array([0.3, -1.2, 2.0])
    exact, _ = integrate.quad(
        lambda p: stats.gamma.pdf(p, 2) * stats.norm.pdf(values, 0, p**-0.5).prod(), 0, 50
    )
    assert GammaPrecision(3, values @ values).bound() == pytest.approx(np.log(exact))


def test_logistic_regression_equals_scikit_learns():
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    features, weights = rng.normal(size=(200, 4)), rng.random(200)
    labels = features[:, 0] + rng.normal(size=200) > 0
    peer = LogisticRegression(fit_intercept=False, tol=1e-10).fit(features, labels, weights)
    np.testing.assert_allclose(fit_logistic(features, labels, weights), peer.coef_[0], atol=1e-3)


def test_glad_finds_the_able_and_the_adversarial_raters():
    rng = np.random.default_rng(0)
    ability, ease, truth = (
        np.linspace(-1, 3, 12),
        rng.lognormal(size=400),
        rng.integers(2, size=400),
    )
    wrong = rng.random((12, 400)) > 1 / (1 + np.exp(-np.outer(ability, ease)))
    rater, item = np.indices(wrong.shape).reshape(2, -1)
    fusion = fuse(Votes.of(item, rater, (truth ^ wrong).ravel()), "glad")
    assert np.corrcoef(fusion.details["ability"], ability)[0, 1] > 0.95
    assert (fusion.labels == truth).mean() > ((wrong.sum(axis=0) < 6).mean() + 1) / 2 - 0.02


def test_the_mrf_removes_speckle():
    case = simulate("speckled")
    plain, mrf = (dice(fuse(case.masks, m).labels, case.truth) for m in ("staple", "staple-mrf"))
    assert mrf > plain + 0.02


def test_distances_follow_the_voxel_spacing():
    y, x = np.mgrid[:40, :120] * np.array([3, 1])[:, None, None]
    radius = np.hypot(y - 60, x - 60)
    panel = Panel.of([radius < 34, radius < 37, radius < 40], (3, 1))
    assert dice(fuse(panel, "continuous-staple").labels, radius < 37) > 0.98


def test_features_do_not_show_the_seams_between_slabs():
    image = np.random.default_rng(0).normal(size=(20, 256, 256)).astype(np.float32)
    features = ImageFeatures.of([image], (1, 1, 1), normalize=False)
    assert len(features.slabs()) > 1
    rows = features.at(np.arange(image.size))
    np.testing.assert_allclose(
        rows[:, 1], ndimage.gaussian_gradient_magnitude(image, 0.7).ravel(), rtol=0.01, atol=0.01
    )
    assert np.array_equal(rows[:, 3], ndimage.maximum_filter(image, 3).ravel())


@pytest.mark.parametrize("method", LEARNERS)
def test_a_saved_model_segments_a_new_image_of_another_brightness(method, tmp_path):
    io.save(fuse(Panel.of(CASE.masks, images=CASE.images), method).model, tmp_path / "model.h5")
    fusion = io.load(tmp_path / "model.h5", Segmenter).segment(7 * NEW.images)
    assert dice(fusion.labels, NEW.truth) > 0.9


def test_a_model_of_the_first_release_still_predicts():
    model = io.load(Path(__file__).with_name("raykar_0.1.0.h5"), Segmenter)
    assert dice(model.segment(NEW.images).labels, NEW.truth) > 0.9


def test_results_do_not_depend_on_the_jobs():
    panel = Panel.of(SMALL.masks * (1 + (np.arange(48) > 24)), images=SMALL.images)
    with using(jobs=1):
        one = fuse(panel, "hybrid-4").table
    with using(jobs=3):
        assert np.array_equal(one, fuse(panel, "hybrid-4").table)
