import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import claret_thermometry as thermo
from claret_thermometry.bioheat import ELONGATION, temperature
from claret_thermometry.detection.paper import normalized_scores
from tests.claret_thermometry.reference import ndimage_scores, whole

HEATING, BRAIN = thermo.Heating(3.5, 21), thermo.TISSUES["brain"]


def test_the_bio_heat_solution_equals_finite_differences_in_a_cylinder():
    step, dt, width = 0.25, 0.05, 1.5
    r, z = (np.arange(70) + 0.5)[:, None] * step, (np.arange(110) + 0.5) * step
    source = np.exp(-(r**2) / (2 * width**2) - z**2 / (2 * (ELONGATION * width) ** 2))
    field, recorded = np.zeros_like(source), []
    for n in range(601):
        if n % 100 == 0:
            recorded.append(field[:24, 0].copy())
        p = np.pad(field, 1, "edge")
        radial = (
            (r + step / 2) * (p[2:, 1:-1] - field) - (r - step / 2) * (field - p[:-2, 1:-1])
        ) / r
        laplacian = (radial + p[1:-1, 2:] + p[1:-1, :-2] - 2 * field) / step**2
        heat = source * (3.5 <= (n + 0.5) * dt < 21)
        field = field + dt * (
            BRAIN.diffusivity_mm2_s * laplacian - BRAIN.perfusion_per_s * field + heat
        )
    ours = temperature(r[:24, 0], np.arange(7) * 5.0, HEATING, BRAIN, width)
    np.testing.assert_allclose(ours, recorded, atol=0.004 * ours.max())


def test_dose_doubles_with_each_degree_above_43_and_quarters_below():
    steady = np.array([43.0, 45, 42])[:, None] * np.ones(4)
    assert thermo.cem43(steady, np.arange(4) * 20.0) == pytest.approx([1, 4, 0.25])


@given(st.lists(st.floats(-15, 15), min_size=2, max_size=12), st.floats(-3, 3))
def test_wrapped_phase_gives_the_temperature_back(changes, start):
    rise = np.cumsum([0, *changes])
    phase = np.angle(np.exp(1j * (start - rise * 0.01e-6 * 2 * np.pi * 42.577e6 * 3 * 0.02)))
    np.testing.assert_allclose(thermo.temperature_rise(phase, 20, 3), rise, atol=1e-3)


def test_the_papers_scores_follow_its_equations():
    scene = thermo.simulate_scene(3, spots=3, size=96)
    rise = np.ascontiguousarray(scene.series.frames(0) - scene.series.frames(0)[0])
    quarter = thermo.PaperMethod(8).template(scene.series.times_s, HEATING, BRAIN, (1, 1.3))
    template = whole(quarter)
    rise[:, 38:52, 38:49] *= 0.1
    rise[:, 40:49, 40:47] += template
    ours = normalized_scores(rise, quarter)
    np.testing.assert_allclose(ours, ndimage_scores(rise, template), atol=1e-3)

    def literal(x, y):
        patch, peak = rise[:, x - 4 : x + 5, y - 3 : y + 4], template[6]
        r2 = ((patch[6] - peak) ** 2).sum() / ((peak.max() - peak) ** 2).sum()
        centered = template - template.mean()
        r3 = np.mean(((patch - patch.mean() - centered) ** 2).sum(0) / (centered**2).sum(0))
        return (1 - r2) * (1 - r3)

    assert ours[45, 43] / ours[44, 43] == pytest.approx(literal(45, 43) / literal(44, 43), rel=1e-3)


def test_chosen_thresholds_are_the_highest_that_keep_all_marked_heat():
    scores = np.array([[0.9, 0.5, 0.2, 0, 0.7, 0.4, 0, 0.6, 0.45]])
    marks = np.array([[1, 1, 0, 0, 0, 1, 0, 0, 0]])
    chosen = thermo.choose_thresholds([(scores, marks)], thermo.PaperMethod())
    assert (chosen.low, chosen.high) == (0.4, 0.7)
    assert chosen.mask(scores).astype(int).tolist() == [[1, 1, 0, 0, 1, 1, 0, 0, 0]]
