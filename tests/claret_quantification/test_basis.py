import attrs
import numpy as np
import pandas as pd
import pytest

from claret import InputError
from claret_mrsi import Scan, read_scan
from claret_quantification import Flag, fit_basis, fit_peaks, read_basis, scale_to_water
from tests.simulation import basis_text, metabolite


@pytest.fixture
def path(tmp_path):
    """At another dwell time and scale than the scan."""
    (tmp_path / "set.BASIS").write_text(basis_text())
    return tmp_path / "set.BASIS"


def test_known_concentrations_come_back_in_millimolar(path):
    time, truth = np.arange(512) * 1e-3, {"Cr": 8, "NAA": 12, "PCh": 2}
    shape = np.exp(2j + 2j * np.pi * 11 * time - 8 * time - (9 * time) ** 2)
    fid = shape * sum(each * metabolite(name, time) for name, each in truth.items())
    fids = np.random.default_rng(0).normal(0, 1, (3, 1, 1, 1024)).view(complex)
    fids[0], fids[1] = fids[0] + fid, 0
    water = Scan(np.tile(2 * 35_880 * shape, (3, 1, 1, 1)), 1e-3, 123.2)
    found = scale_to_water(fit_basis(Scan(fids, 1e-3, 123.2), read_basis(path)), water)
    assert found.flags.ravel().tolist() == [Flag.OK, Flag.EMPTY, Flag.NOISE]
    for name, each in truth.items():
        assert found.amplitude(name)[0].item() == pytest.approx(each, rel=0.03)
    assert found.shift_ppm[0].item() == pytest.approx(-11 / 123.2, abs=0.005)
    assert "GPC+PCh" in found.names


def test_a_start_that_wraps_around_to_the_end_is_not_taken_for_noise(real_data):
    scan = read_scan(real_data / "mrs/vendor/siemens_te30.IMA")
    sound = attrs.evolve(scan, fids=scan.fids[..., :800])
    assert fit_peaks(scan).snr == pytest.approx(fit_peaks(sound).snr, rel=0.2)


def test_a_basis_for_another_protocol_or_cut_short_is_refused(path):
    fids = np.ones((1, 1, 1, 512), complex)
    with pytest.raises(InputError, match="field strength"):
        fit_basis(Scan(fids, 1e-3, 63.9), read_basis(path))
    with pytest.raises(InputError, match="echo time"):
        fit_basis(Scan(fids, 1e-3, 123.2, echo_time_ms=135), read_basis(path))
    path.write_text(path.read_text()[:-290])
    with pytest.raises(InputError, match="GPC needs 4,096"):
        read_basis(path)


def test_challenge_spectra_agree_with_lcmodel(real_data):
    folder = real_data / "mrs" / "challenge2016"
    basis = read_basis(folder / "press3T_30ms.BASIS")
    peer = pd.read_csv(folder / "lcmodel_ratios.csv", index_col=0)
    fits = {
        n: fit_basis(read_scan(folder / f"dataset{n}.RAW", 250e-6, 123.2), basis)
        for n in range(1, 28)
    }
    assert all(fit.ok.item() for fit in fits.values())
    for name, theirs in peer.items():
        ours = [fits[n].ratio(name, "Cr+PCr")[0].item() for n in peer.index]
        assert np.median(np.abs(ours / theirs - 1)) < (0.15 if name == "Glu+Gln" else 0.08)


def test_the_phantom_has_its_concentration(cli, real_data, tmp_path):
    folder, name = real_data / "mrs" / "challenge2016", "Cr_10mM_test_water_scaling"
    words = ["--basis", folder / "press3T_30ms.BASIS", "--water", folder / f"{name}.H2O"]
    words += ["--dwell", 250e-6, "--frequency", 123.2, "--no-report"]
    cli("quantify", folder / f"{name}.RAW", "-o", tmp_path / "out", *words)
    assert pd.read_csv(tmp_path / "out/voxels.csv")["Cr+PCr"][0] == pytest.approx(10.8, abs=0.3)


def test_a_brain_agrees_with_lcmodel(real_data):
    folder = real_data / "mrs" / "in_vivo"
    found = fit_basis(read_scan(folder / "te35.sdat"), read_basis(folder / "te35.BASIS"))
    for name, theirs in {"NAA+NAAG": 1.28, "GPC+PCh": 0.164, "Ins": 0.86, "Glu+Gln": 1.3}.items():
        assert found.ratio(name, "Cr+PCr")[0].item() == pytest.approx(theirs, rel=0.2)


def test_peaks_at_a_short_echo_come_near_lcmodel_and_say_their_limit(real_data):
    folder, gaps = real_data / "mrs" / "challenge2016", []
    for n, theirs in pd.read_csv(folder / "lcmodel_ratios.csv", index_col=0)["NAA+NAAG"].items():
        found = fit_peaks(read_scan(folder / f"dataset{n}.RAW", 250e-6, 123.2))
        assert "--basis" in found.notes[0]
        gaps.append(found.ratio("NAA", "Cr")[0].item() / theirs - 1)
    assert np.abs(gaps).max() < 0.2


def test_an_empty_scan_is_flagged(path):
    found = fit_basis(Scan(np.zeros((1, 1, 1, 512), complex), 1e-3, 123.2), read_basis(path))
    assert found.flags.item() == Flag.EMPTY
