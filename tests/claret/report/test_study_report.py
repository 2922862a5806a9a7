import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import claret
from claret.report import findings, plain_words
from claret.report.latex import latex_table
from tests.browser import open_offline
from tests.simulation import frame, study

HOSTILE = "=1+1 <img src=x onerror=alert(1)> $\\x$ & _"


@pytest.mark.parametrize("classes", [2, 5])
def test_the_page_works_offline_and_users_text_stays_text(browser, tmp_path, classes):
    data = frame(classes=classes).replace({"tumor": HOSTILE, "p03": HOSTILE})
    trained = study(["ridge", "knn"], data.rename(columns={"ch1": HOSTILE}), positive=HOSTILE)
    claret.write_report(trained, tmp_path / "r.html", tmp_path / "parts")
    text = open_offline(browser, tmp_path / "r.html").text_content("main")
    best = trained.task().winner
    assert f"model is {best.name}" in text and f"{best.estimates['auc'].value:.3f}" in text
    assert HOSTILE in text and "every patient counts equally" in text and "12 patients" in text
    patients = pd.read_csv(next(tmp_path.glob("parts/*per-patient.csv"))).patient
    assert f"'{HOSTILE}" in set(patients)
    assert len(list(tmp_path.glob("parts/*.svg"))) == 6


def test_no_significant_difference_is_not_called_equal_and_noise_is_not_recommended():
    task = study(data=frame(effect=0, seed=1)).task()
    assert "does not make them equal" in findings.against_others(task)[0]
    assert "not shown to beat guessing" in findings.against_guessing(task)


def test_a_really_worse_classifier_is_named():
    blind = claret.Contender("pcr", {"components": [1]}, "blind", [claret.Svd(1)])
    task = study([blind, "ridge"], frame(rows=4000, patients=80, effect=0.8), folds=8).task()
    assert findings.against_others(task) == ["Significantly worse in AUC: blind."]


def test_latex_escapes_every_special_character():
    row = latex_table(["a"], [["\\input{x} 5% _&#$"]]).splitlines()[4]
    assert row == r"\textbackslash{}input\{x\} 5\% \_\&\#\$ \\"


@pytest.mark.parametrize(("effect", "tone"), [(0.45, "bad"), (1.5, "caution"), (5, "good")])
def test_the_color_follows_what_is_missed_and_not_the_beating_of_chance(effect, tone):
    task = study(["ridge"], frame(rows=2400, patients=60, effect=effect)).task()
    sentence, found = plain_words.headline("label", task, "voxel")
    hits = round(100 * task.winner.estimates["recall"].value)
    assert task.beats_guessing() and found == tone and f"{hits} of 100 “tumor” voxels" in sentence


def test_counts_never_round_an_error_away():
    assert plain_words.out_of([0.62, 0.18], 12) == ["6 of 10", "2 of 10"]
    assert plain_words.out_of([0.62, 0.02], 12) == ["62 of 100", "2 of 100"]
    assert plain_words.out_of([0.999, 0.001], 90) == ["more than 99 of 100", "fewer than 1 of 100"]


def test_the_export_has_the_importances_and_the_predictions_and_details_fold(browser, tmp_path):
    trained = study(["ridge", "opls-da"])
    claret.write_report(trained, tmp_path / "r.html", tmp_path / "parts")
    ranked = pd.read_csv(tmp_path / "parts/importances.csv")
    assert ranked.importance.is_monotonic_decreasing
    assert set(ranked.feature) == {f"ch{n}" for n in range(12)}
    rows = pd.read_csv(tmp_path / "parts/predictions.csv")
    area = roc_auc_score(rows.truth == "tumor", rows.score_tumor, sample_weight=rows.weight)
    assert area == pytest.approx(trained.task().best.stats.estimates["auc"].value)
    page = open_offline(browser, tmp_path / "r.html")
    assert "Confusion matrices" not in page.inner_text("main")
    page.click("summary:text('All classifiers')")
    assert "Confusion matrices" in page.inner_text("main")
