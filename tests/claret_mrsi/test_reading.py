import gzip
import json
import shutil

import nibabel
import numpy as np
import pydicom
import pytest
from nifti_mrs import validator
from nifti_mrs.nifti_mrs import NIFTI_MRS

import claret_mrsi as mrsi
from claret import InputError

TIME = np.arange(128) * 1e-3
NAA = np.exp((2j * np.pi * (4.65 - 2.01) * 123.2 - 20) * TIME)
GRID = np.arange(1, 25).reshape(4, 3, 2, 1) * NAA


@pytest.fixture(scope="module")
def mrs(real_data):
    return real_data / "mrs"


def nifti(path, values, kind=nibabel.Nifti2Image, dwell=1e-3, units=("mm", "sec"), **fields):
    image = kind(values.astype(np.complex64), np.diag([8.0, 9, 10, 1]))
    image.header["pixdim"][4] = dwell
    image.header.set_xyzt_units(*units)
    fields |= {"SpectrometerFrequency": [123.2], "ResonantNucleus": ["1H"]}
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(44, json.dumps(fields).encode()))
    nibabel.save(image, path)
    return path


def naa_ppm(scan):
    fid = mrsi.remove_water(scan.fids, scan.dwell_s, scan.frequency_mhz, exact=False).ravel()
    fid = fid[round(0.016 / scan.dwell_s) :]  # without the broad signals under the peak
    ppm = mrsi.ppm_axis(2**15, scan.dwell_s, scan.frequency_mhz)
    spectrum = np.fft.fft(fid * np.exp(-np.pi * 4 * scan.dwell_s * np.arange(len(fid))), 2**15)
    return ppm[np.argmax(np.abs(spectrum) * (np.abs(ppm - 2.01) < 0.3))]


def test_every_real_spectrum_loads_and_the_brains_have_naa_in_place(mrs):
    files = [
        f for f in mrs.rglob("*.*") if f.suffix not in (".BASIS", ".csv") and "T1w" not in f.name
    ]
    assert len(files) > 70
    without_naa = ("water", "phantom", "nWS", ".H2O", *(f"dataset{n}." for n in range(24, 29)))
    for file in files:
        scan = mrsi.read_scan(file, *(250e-6, 123.22) * (file.suffix in (".RAW", ".H2O")))
        if not any(word in file.name for word in without_naa):
            assert naa_ppm(scan) == pytest.approx(2.01, abs=0.05), file


def test_copies_of_one_scan_agree(mrs):
    rda, dicom = (mrsi.read_scan(mrs / f"vendor/siemens_te30.{end}") for end in ("rda", "IMA"))
    np.testing.assert_allclose(rda.fids, dicom.fids, rtol=1e-6)
    np.testing.assert_allclose(rda.affine, dicom.affine, atol=1e-3)
    text = mrsi.read_scan(mrs / "challenge2016/dataset1_WS.txt")
    raw = mrsi.read_scan(mrs / "challenge2016/dataset1.RAW", text.dwell_s, text.frequency_mhz)
    np.testing.assert_allclose(raw.fids, text.fids, atol=0.01)


def test_the_philips_voxel_lies_in_the_brain_and_where_spec2nii_puts_it(mrs):
    from spec2nii.Philips.philips import _philips_orientation, read_spar

    scan = mrsi.read_scan(mrs / "in_vivo/te30.SDAT")
    peer = _philips_orientation(read_spar(mrs / "in_vivo/te30.SPAR"))
    np.testing.assert_allclose(scan.affine, peer, atol=1e-6)
    view = mrsi.SliceView.of(scan.affine, scan.grid, 0, pixels=40)
    gray = view.resample(mrsi.read_anatomy(mrs / "in_vivo/te30_T1w.nii.gz"))
    assert (gray[view.paint(np.ones((1, 1), bool))] > 0).mean() > 0.95


@pytest.mark.parametrize(
    "name", ["siemens_te30.rda", "siemens_te30.IMA", "philips_phantom.dcm", "steam_7t.nii.gz"]
)
def test_converted_files_are_valid_and_name_nobody(cli, mrs, tmp_path, name):
    source, out = mrs / "vendor" / name, tmp_path / "scan.nii.gz"
    printed = cli("convert", source, "-o", out).output + cli("info", source, "--json").output
    validator.validate_nifti_mrs(NIFTI_MRS(out))
    for secret in ("Example", "19000101", "Anonymous"):
        assert secret not in printed
        assert secret.encode() not in gzip.decompress(out.read_bytes())
    before, after = mrsi.read_scan(source), mrsi.read_scan(out)
    assert before.fingerprint() == after.fingerprint()
    assert not after.protocol.differences(before.protocol)
    np.testing.assert_allclose(before.affine, after.affine, atol=1e-4)


def test_a_raw_file_needs_its_dwell_time_and_converts_without_a_position(cli, mrs, tmp_path):
    raw, out = mrs / "challenge2016/dataset1.RAW", tmp_path / "a.nii"
    assert "--dwell" in cli.error("info", raw)
    assert "250 seconds" in cli.error("info", raw, "--dwell", 250, "--frequency", 123.2)
    cli("convert", raw, "--dwell", 250e-6, "--frequency", 123.2, "-o", out)
    validator.validate_nifti_mrs(NIFTI_MRS(out))
    found = cli.json("info", out)
    assert (found["shape"], found["dwell_s"], found["affine"]) == ([1, 1, 1, 2048], 250e-6, None)


def test_nifti_1_with_other_units(tmp_path):
    scan = mrsi.read_scan(nifti(tmp_path / "a.nii", GRID, nibabel.Nifti1Image, 1, ("mm", "msec")))
    assert scan.dwell_s == pytest.approx(1e-3)
    assert scan.affine[0, 0] == 8
    scan = mrsi.read_scan(nifti(tmp_path / "b.nii", GRID, dwell=1000, units=("micron", "usec")))
    assert (scan.dwell_s, scan.affine[0, 0]) == pytest.approx((1e-3, 8e-3))


def test_another_center_frequency_is_moved_to_the_convention(tmp_path):
    scan = mrsi.read_scan(nifti(tmp_path / "a.nii", np.ones((1, 1, 1, 512)), SpecFreqChemShift=3.0))
    assert scan.ppm[np.abs(scan.spectra()).argmax()] == pytest.approx(3.0, abs=0.01)


def test_zero_filling_does_not_hide_a_noisy_coil():
    clean = np.exp(np.arange(512) * (0.4j - 0.02))
    noise = np.random.default_rng(0).normal(size=(512, 4)).view(complex) * [0.01, 0.3]
    filled = np.pad(clean[:, None] + noise, [(0, 1536), (0, 0)])
    assert mrsi.combine_coils(filled)[256:512].real.std() < 0.03


def test_coils_and_repeats_combine_with_the_best_snr(tmp_path):
    rng = np.random.default_rng(0)
    gains, noise = np.array([1, -1, 0.5j, 2]), np.array([0.1, 0.1, 0.1, 1])
    values = GRID[..., None, None] * gains + noise * rng.normal(size=(*GRID.shape, 3, 8)).view(
        complex
    )
    scan = mrsi.read_scan(nifti(tmp_path / "a.nii", values, dim_5="DIM_DYN", dim_6="DIM_COIL"))
    amplitudes = scan.fids @ NAA.conj() / np.vdot(NAA, NAA)
    np.testing.assert_allclose(np.abs(amplitudes), 2.5 * GRID[..., 0].real, rtol=0.1)
    best = 2.5 * np.sqrt(2 / 3) / np.linalg.norm(gains / noise)
    assert np.std(scan.fids - amplitudes[..., None] * NAA) < 1.15 * best


def test_edited_scans_are_not_averaged(tmp_path):
    with pytest.raises(InputError, match="DIM_EDIT"):
        mrsi.read_scan(nifti(tmp_path / "a.nii", np.stack([GRID, GRID], -1), dim_5="DIM_EDIT"))


def test_a_siemens_rda_grid(mrs, tmp_path):
    header = (mrs / "vendor/siemens_te30.rda").read_bytes().split(b">>> End")[0]
    for axis, size in enumerate(GRID.shape[:3]):
        header = header.replace(
            b"CSIMatrixSize[%d]: 1" % axis, b"CSIMatrixSize[%d]: %d" % (axis, size)
        )
    header = header.replace(b"Size: 1024", b"Size: 128").replace(b"3D: 20", b"3D: 10")
    body = GRID.transpose(2, 1, 0, 3).tobytes()
    (tmp_path / "a.rda").write_bytes(header + b">>> End of header <<<\r\n" + body)
    scan = mrsi.read_scan(tmp_path / "a.rda")
    np.testing.assert_allclose(scan.fids, GRID, rtol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(scan.affine[:3, :3], axis=0), [20, 40, 10], rtol=1e-4)


def test_a_philips_sdat_grid(tmp_path):
    bits = (4 * GRID.transpose(2, 1, 0, 3).conj()).astype("<c8", order="C").view("<u4")
    (tmp_path / "a.SDAT").write_bytes(((bits << 16) | (bits >> 16)).tobytes())
    fields = {
        "samples": 128, "rows": 24, "dim2_pnts": 4, "dim3_pnts": 3,
        "sample_frequency": 1000, "synthesizer_frequency": 123200000, "nucleus": "1H",
        "repetition_time": 1500, "phase_encoding_fov": 40, "slice_thickness": 12,
        "slice_distance": 15, "echo_time": 144, "phase_encoding_enable": '"yes"',
    }  # fmt: skip
    for axis, offset in (("lr", 5), ("ap", 6), ("cc", 7)):
        fields |= {f"si_{axis}_off_center": offset, f"si_{axis}_off_angulation": 0}
    (tmp_path / "a.spar").write_text("".join(f"{key} : {value}\n" for key, value in fields.items()))
    scan = mrsi.read_scan(tmp_path / "a.SDAT")
    np.testing.assert_allclose(scan.fids, GRID, rtol=1e-6)
    np.testing.assert_allclose(scan.affine[:3], [[-10, 0, 0, 10], [0, -10, 0, 4], [0, 0, 15, -0.5]])


@pytest.mark.filterwarnings("ignore:The orientation of CSI")
@pytest.mark.parametrize("name", ["philips_phantom.dcm", "siemens_xa60_phantom.dcm"])
def test_a_dicom_grid(mrs, tmp_path, name):
    data = pydicom.dcmread(mrs / "vendor" / name)
    frames = data.PerFrameFunctionalGroupsSequence = [pydicom.Dataset(), pydicom.Dataset()]
    for groups, height in zip(frames, (3, 15), strict=True):
        position, orientation = pydicom.Dataset(), pydicom.Dataset()
        position.ImagePositionPatient = [1, 2, height]
        orientation.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        groups.PlanePositionSequence, groups.PlaneOrientationSequence = [position], [orientation]
    data.Columns, data.Rows, data.NumberOfFrames, data.DataPointColumns = GRID.shape
    data.SpectroscopyData = GRID.transpose(2, 1, 0, 3).conj().astype("<c8").tobytes()
    data.save_as(tmp_path / "no-ending")
    scan = mrsi.read_scan(tmp_path / "no-ending")
    np.testing.assert_allclose(scan.fids, GRID, rtol=1e-6)
    np.testing.assert_allclose(scan.affine @ [0, 0, 1, 1], [-1, -2, 15, 1])


@pytest.mark.parametrize(
    "name",
    ["vendor/siemens_te30.rda", "vendor/siemens_te30.IMA", "vendor/philips_phantom.dcm",
     "vendor/siemens_xa60_phantom.dcm", "vendor/steam_7t.nii.gz", "in_vivo/te30.SDAT",
     "challenge2016/dataset1_WS.txt"],
)  # fmt: skip
def test_files_that_are_cut_short_are_refused(cli, mrs, tmp_path, name):
    shutil.copy(mrs / "in_vivo/te30.SPAR", tmp_path)
    whole, path = (mrs / name).read_bytes(), tmp_path / (mrs / name).name
    for length in (0, 200, len(whole) - 4096):
        path.write_bytes(whole[:length])
        assert path.name in cli.error("info", path)
