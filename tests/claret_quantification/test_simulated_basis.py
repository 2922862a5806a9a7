"""Simulated spectra against closed forms and LCModel, and the correction for tissue."""

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claret import InputError
from claret.io import Image, write_image
from claret_mrsi import Scan, read_scan, write_scan
from claret_quantification import SpinSystem, fit_basis, simulate_basis, tissue_fractions

MHZ, TIME = 123.2, np.arange(512) * 1e-3
DECAY = np.exp(-2 * np.pi * TIME)


def empty(echo_ms, **more):
    return Scan(np.zeros((1, 1, 1, 512)), 1e-3, MHZ, echo_time_ms=echo_ms, **more)


def signal(system, sequence, echo_ms, **options):
    return simulate_basis(empty(echo_ms), sequence, {"x": [system]}, **options).fids[0, :512]


def line(ppm):
    return np.exp(2j * np.pi * (4.65 - ppm) * MHZ * TIME) * DECAY


@pytest.mark.parametrize("sequence", ["press", "slaser"])
@given(echo=st.floats(5, 300), j=st.floats(1, 16))
def test_a_weakly_coupled_doublet_turns_with_the_echo_time(sequence, echo, j):
    expected = line(1.3) * np.cos(np.pi * j * (TIME + echo / 1000))
    found = signal(SpinSystem([1.3, 400], [(1, 2, j)]), sequence, echo)
    assert found == pytest.approx(expected, abs=0.003)


def test_steam_keeps_a_singlet_whole_and_another_nucleus_is_refocused():
    assert signal(SpinSystem([2.0], copies=3), "steam", 20) == pytest.approx(3 * line(2.0))
    split = signal(SpinSystem([4.0], [(1, 2, 6.0)], ["31P"]), "press", 144)
    assert split == pytest.approx(line(4.0) * np.cos(6 * np.pi * TIME))


@given(echo=st.floats(0.01, 300), j=st.floats(2, 18), apart=st.floats(0.02, 0.5))
def test_an_ab_system_has_its_four_lines_and_its_spin_echo(echo, j, apart):
    """The echo's height is that of Hahn and Maxwell, Phys Rev 88 (1952)."""
    system = SpinSystem([2.6 - apart / 2, 2.6 + apart / 2], [(1, 2, j)])
    spread, roof = (root := np.hypot(apart * MHZ, j)), j / root
    inner, outer = (np.cos(np.pi * (spread + sign * j) * TIME) for sign in (-1, 1))
    plain = line(2.6) * ((1 + roof) * inner + (1 - roof) * outer)
    assert signal(system, "press", 1e-6) == pytest.approx(plain, abs=1e-4)
    a, b = np.pi * j * echo / 1000, np.pi * spread * echo / 1000
    height = np.cos(a) * (1 - roof**2 + roof**2 * np.cos(b)) + roof * np.sin(a) * np.sin(b)
    first = signal(system, "press", echo, first_echo_ms=1e-9)[0]
    assert first == pytest.approx(2 * height, abs=1e-4)


LIMITS = {"NAA+NAAG": 0.12, "GPC+PCh": 0.22, "Ins+Gly": 0.15, "Glu+Gln": 0.28}


def gaps(scan, basis, expected, names=LIMITS):
    found = fit_basis(scan, basis)
    return np.abs([found.ratio(n, "Cr+PCr")[0].item() for n in names] / np.array(expected) - 1)


@pytest.mark.parametrize(
    ("file", "sequence", "expected"),
    [
        ("mrs/in_vivo/te35.sdat", "press", [1.28, 0.164, 0.86, 1.3]),
        ("mrs_more/steam/brain_4t.nii.gz", "steam", [1.439, 0.161, 0.897, 1.706]),
        ("mrs_more/steam/brain_7t.nii.gz", "steam", [1.513, 0.133, 0.808, 1.655]),
    ],
)
def test_real_brains_agree_with_lcmodel(real_data, file, sequence, expected):
    scan = read_scan(real_data / file)
    names = [n.removesuffix("+Gly") if sequence == "press" else n for n in LIMITS]
    assert (gaps(scan, simulate_basis(scan, sequence), expected, names) < [*LIMITS.values()]).all()


def test_the_challenge_agrees_with_lcmodel(real_data):
    folder = real_data / "mrs/challenge2016"
    peer = pd.read_csv(folder / "lcmodel_ratios.csv", index_col=0)
    scans = {n: read_scan(folder / f"dataset{n}.RAW", 250e-6, MHZ, 30) for n in peer.index}
    basis = simulate_basis(scans[1], "press")
    medians = np.median([gaps(scans[n], basis, peer.loc[n]) for n in scans], axis=0)
    assert (medians < [*LIMITS.values()]).all()


@pytest.fixture
def voxel(tmp_path, monkeypatch):
    """A voxel of 20 mm with 8 mM creatine beside water of 35,880 mM."""
    monkeypatch.chdir(tmp_path)
    scan = empty(30, sequence="press", repetition_time_ms=2000, affine=np.diag([20.0, 20, 20, 1]))
    levels = {"Cr": 4, "PCr": 4, "NAA": 12, "GPC": 2, "Ins": 6, "Glu": 10}
    fid = [*levels.values()] @ simulate_basis(scan, metabolites=list(levels)).fids[:, :512]
    noise = np.random.default_rng(0).normal(0, 0.1, (1, 1, 1, 1024)).view(complex)
    write_scan(attrs.evolve(scan, fids=fid * DECAY + noise), "voxel.nii")
    write_scan(attrs.evolve(scan, fids=2 * 35_880 * line(4.65) + noise), "water.nii")
    return scan


def table(cli, *words):
    cli("quantify", "voxel.nii", "-o", "out", "--force", "--no-report", *words)
    return pd.read_csv("out/voxels.csv").iloc[0]


def test_the_default_at_a_short_echo_is_a_basis_that_keeps_the_peaks_columns(cli, voxel):
    found = table(cli, "--water", "water.nii")
    assert found[["Cho", "Cr", "NAA", "Ins"]].tolist() == pytest.approx([2, 8, 12, 6], rel=0.05)
    assert found[["Cho/Cr", "Ins/Cr+PCr"]].tolist() == pytest.approx([0.75, 0.75], rel=0.05)
    assert table(cli, "--basis", "PRESS")["GPC+PCh/Cr+PCr"] == pytest.approx(0.25, rel=0.05)
    assert "Ins" not in table(cli, "--method", "pooled")
    assert "press, steam" in cli.error("quantify", "voxel.nii", "--basis", "pres", "-o", "x")
    with pytest.raises(InputError, match="--echo-time"):
        simulate_basis(empty(None), "press")


def test_tissue_correction_follows_gasparovic(cli, voxel, tmp_path):
    labels = np.broadcast_to(np.repeat([2, 3, 1], [15, 6, 9])[:, None, None], (30, 30, 30))
    affine = np.eye(4) - 14.5 * np.outer([1, 1, 1, 0], [0, 0, 0, 1])
    write_image(Image(labels.astype(np.uint8), affine), tmp_path / "labels.nii")
    shares = np.stack([labels == n for n in (2, 3, 1)], axis=-1).astype(np.float32)
    write_image(Image(shares, affine), tmp_path / "shares.nii")
    for name in ("labels.nii", "shares.nii"):
        assert tissue_fractions(name, voxel).ravel() == pytest.approx([0.5, 0.3, 0.2])
    water = np.array([0.5 * 0.78, 0.3 * 0.65, 0.2 * 0.97]) / 0.779
    left = np.exp(-30 / np.array([110, 79.6, 503, 207]))
    left *= 1 - np.exp(-2000 / np.array([1331, 832, 3817, 1317]))
    expected = 12 / 35_880 * 55_510 * (water @ left[:3]) / (1 - water[2]) / left[3]
    found = table(cli, "--water", "water.nii", "--tissue", "labels.nii")
    assert pytest.approx(expected, rel=0.03) == found.NAA
    assert "--water" in cli.error("quantify", "voxel.nii", "--tissue", "labels.nii", "-o", "x")
    write_image(Image(100 * shares[..., 0], affine), tmp_path / "gray.nii")
    with pytest.raises(InputError, match="three volumes"):
        tissue_fractions("gray.nii", voxel)
