"""Against SimpleITK, published tables and gold labels."""

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk

from claret.imaging import dice
from claret.io import open_image
from claret_fusion import assess_raters, fuse, read_panel, read_votes, simulate


def test_staple_equals_simpleitk_on_the_nodules(real_data):
    files = sorted((real_data / "raters/lidc").glob("*.nii.gz"))
    assert len(files) == 100
    for file in files:
        masks, peer = np.moveaxis(open_image(file).values, 3, 0), sitk.STAPLEImageFilter()
        expected = sitk.GetArrayFromImage(peer.Execute([*map(sitk.GetImageFromArray, masks)]))
        panel, _ = read_panel([file])
        fusion = fuse(panel, "staple", inference="em", class_prior="fixed")
        assert np.abs(fusion.probability() - expected).max() < 1e-6
        raters = assess_raters(panel, fusion)
        assert [r.sensitivity.value for r in raters] == pytest.approx(
            peer.GetSensitivity(), abs=1e-5
        )
        assert [r.specificity.value for r in raters] == pytest.approx(
            peer.GetSpecificity(), abs=1e-5
        )


def test_the_default_predicts_a_fourth_radiologist_as_well_as_the_vote(real_data):
    gains = []
    for number, file in enumerate(sorted((real_data / "raters/lidc").glob("*.nii.gz"))):
        left_out, *others = np.roll(np.moveaxis(open_image(file).values, 3, 0), number, axis=0)
        default, vote = (dice(fuse(others, m).labels, left_out) for m in ("auto", "vote"))
        gains.append(default - vote)
    assert np.mean(gains) > -0.005


def test_dawid_skene_reproduces_the_anaesthesia_table(real_data):
    fusion = fuse(read_votes(real_data / "raters/crowd/anaesthesia_label.csv"), "dawid-skene")
    expected = pd.read_csv(real_data / "raters/crowd/anaesthesia_expected_error_rates.csv")
    np.testing.assert_allclose(fusion.confusion.reshape(20, 4), expected.iloc[:, 2:], atol=0.0051)


@pytest.mark.parametrize(
    ("name", "crowd_kit"), [("bluebird", 0.889), ("rte", 0.928), ("dog", 0.843)]
)
def test_the_default_for_tables_keeps_up_with_crowd_kit(cli, real_data, tmp_path, name, crowd_kit):
    votes, truth = (real_data / f"raters/crowd/{name}_{part}.csv" for part in ("label", "truth"))
    found = cli.json("fuse", votes, "--reference", truth, "-o", tmp_path / "c.csv", "--no-report")
    both = pd.read_csv(tmp_path / "c.csv").merge(pd.read_csv(truth))
    assert found["reference"]["ccr"] == pytest.approx((both.label == both.truth).mean())
    assert found["reference"]["ccr"] > crowd_kit - 0.01


def test_scores_equal_scikit_learns():
    from sklearn import metrics

    from claret_fusion import score

    case = simulate("speckled")
    fusion = fuse(case.masks, "vote")
    truth, found = case.truth.ravel(), fusion.labels.ravel() > 0
    expected = {
        "sensitivity": metrics.recall_score(truth, found),
        "specificity": metrics.recall_score(~truth, ~found),
        "ccr": metrics.accuracy_score(truth, found),
        "auc": metrics.roc_auc_score(truth, case.masks.sum(axis=0).ravel()),
        "dice": metrics.f1_score(truth, found),
    }
    ours = score(fusion, case.truth)
    assert {key: ours[key] for key in expected} == pytest.approx(expected)
