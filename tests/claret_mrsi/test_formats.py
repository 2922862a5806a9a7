"""Each format against its specification, on files that the tests write."""

import copy
import types

import attrs
import nibabel
import numpy as np
import pydicom
import pytest

import claret
import claret_mrsi as mrsi
from claret import InputError
from claret.hookspecs import Entry, hookimpl
from tests.claret_mrsi.test_reading import GRID, NAA, nifti

VOXEL = NAA.reshape(1, 1, 1, -1)
TWO = np.stack([VOXEL, 3 * VOXEL], -1)


def test_a_dimension_header_overrules_the_general_one(tmp_path):
    header = {"dim_5": "DIM_INDIRECT_0", "dim_5_header": {"EchoTime": [0.144]}, "EchoTime": 0.03}
    assert mrsi.read_scan(nifti(tmp_path / "a.nii", VOXEL, **header)).echo_time_ms == 144


def test_dynamics_are_averaged_split_or_refused_by_what_varies(tmp_path):
    def read(header, **options):
        path = nifti(tmp_path / "a.nii", TWO, dim_5="DIM_DYN", dim_5_header=header)
        return mrsi.read_scan(path, **options)

    assert read({"EchoTime": [0.03, 0.03]}).fids == pytest.approx(2 * VOXEL, abs=1e-6)
    echoes = {"EchoTime": {"start": 0.03, "increment": 0.114}}
    assert read(echoes, echo_time_ms=144).fids == pytest.approx(3 * VOXEL, abs=1e-6)
    assert read({"WaterSuppressed": [True, False]}).water.fids == pytest.approx(3 * VOXEL, abs=1e-6)
    for header, cause in [
        (echoes, "2 echoes"),
        ({"EditCondition": ["ON", "OFF"]}, "edited"),
        ({"InversionTime": [0.1, 0.6]}, "InversionTime"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(header)


def test_editing_is_seen_in_the_signals_where_no_header_tells(tmp_path):
    creatine = mrsi.shift_spectra(VOXEL, 1.02, 1e-3, 123.2)
    edited = np.stack([VOXEL + creatine, 0.05 * VOXEL + creatine] * 4, -1)
    with pytest.raises(InputError, match="edited"):
        mrsi.read_scan(nifti(tmp_path / "a.nii", edited, dim_5="DIM_DYN"))


@pytest.mark.parametrize(("depth", "qform", "sform"), [(15, 1, 4), (10_000, 1, 1), (15, 0, 0)])
def test_converting_keeps_the_scanners_geometry(cli, tmp_path, depth, qform, sform):
    image, affine = (
        nibabel.load(nifti(tmp_path / "a.nii", GRID[:, :, :1])),
        np.diag([10, 10, depth, 1.0]),
    )
    image.set_sform(affine + 7 * np.eye(4, k=3), sform)
    image.set_qform(affine, qform)
    nibabel.save(image, tmp_path / "b.nii")
    cli("convert", tmp_path / "b.nii", "-o", tmp_path / "c.nii")
    scan = mrsi.read_scan(tmp_path / "c.nii")
    assert scan.voxel_mm == pytest.approx((10, 10, depth))
    assert np.allclose(scan.affine, affine) if qform else scan.affine is None


def test_an_anonymous_rda_grid_lies_where_spec2nii_puts_it_and_keeps_its_box(real_data, tmp_path):
    from spec2nii.Siemens.rda import convert_rda

    source = real_data / "mrs/vendor/siemens_te30.rda"
    header = source.read_bytes().split(b">>> End")[0].replace(b"Size: 1024", b"Size: 128")
    header = header.replace(b"Size[0]: 1", b"Size[0]: 4").replace(b"Size[1]: 1", b"Size[1]: 3")
    body = b">>> End of header <<<\r\n" + GRID[:, :, :1].transpose(2, 1, 0, 3).tobytes()
    (path := tmp_path / "a.rda").write_bytes(header + body)
    peer = convert_rda(path, "a", False)[0][0].getAffine("voxel", "world")
    path.write_bytes(
        header.replace(b"DeviceSerialNumber: \r\n", b"").replace(b"Patient", b"X") + body
    )
    mrsi.write_scan(mrsi.read_scan(path), tmp_path / "a.nii")
    scan = mrsi.read_scan(tmp_path / "a.nii")
    np.testing.assert_allclose(scan.affine, peer, atol=1e-3)
    assert np.argwhere(scan.excited).tolist() == [[0, 0, 0]]
    np.testing.assert_allclose(np.abs(scan.voi), np.abs(mrsi.read_scan(source).affine), atol=1e-3)


def dicom(real_data, path, frames, places, echoes=None):
    """Sagittal frames of (rows, columns, time), at these millimeters to the left."""
    data = pydicom.dcmread(real_data / "mrs/vendor/siemens_xa60_phantom.dcm")
    groups = [copy.deepcopy(data.PerFrameFunctionalGroupsSequence[0]) for _ in places]
    for group, place, echo in zip(groups, places, echoes or [30] * len(places), strict=True):
        group.PlanePositionSequence[0].ImagePositionPatient = [place, 6, 7]
        group.PlaneOrientationSequence[0].ImageOrientationPatient = [0, 1, 0, 0, 0, -1]
        group.MREchoSequence = [pydicom.Dataset()]
        group.MREchoSequence[0].EffectiveEchoTime = echo
    data.PerFrameFunctionalGroupsSequence = groups
    data.NumberOfFrames, data.Rows, data.Columns, data.DataPointColumns = np.shape(frames)
    data.SpectroscopyData = np.conj(frames).astype("<c8").tobytes()
    path.parent.mkdir(exist_ok=True)
    data.save_as(path)
    return path


def test_dicom_frames_are_slices_repeats_or_echoes(cli, real_data, tmp_path):
    frames, path = [n * VOXEL[0] for n in (1, 2, 3, 10)], tmp_path / "a.dcm"
    scan = mrsi.read_scan(dicom(real_data, path, frames, [5, -5, -15, -25]))
    assert (scan.grid, scan.center_mm[0]) == ((1, 1, 4), 10)
    scan = mrsi.read_scan(dicom(real_data, path, frames, [5] * 4))
    assert scan.fids == pytest.approx(4 * VOXEL, abs=1e-5)
    assert "30 ms, 144 ms" in cli.error(
        "info", dicom(real_data, path, frames[:2], [5, 5], [30, 144])
    )
    assert cli.json("info", path, "--echo-time", 144)["echo_time_ms"] == 144
    assert "unevenly" in cli.error("info", dicom(real_data, path, frames, [5, -5, -15, -35]))


def test_a_file_for_each_slice_is_one_scan(real_data, tmp_path):
    for z in range(3):
        last = dicom(real_data, tmp_path / f"sub-1/{z}", [(z + 1) * GRID[:, :, 0]], [-10 * z])
    scan = mrsi.read_scan(tmp_path / "sub-1")
    assert scan.fids[0, 0, :, 0] == pytest.approx([1, 2, 3])
    assert "one of 3 files" in mrsi.read_scan(last).notes[0]
    assert [each.path for each in mrsi.list_cohort(tmp_path)] == [tmp_path / "sub-1"]


def test_an_embedded_water_reference_is_kept(real_data):
    scan = mrsi.read_scan(real_data / "mrs/vendor/philips_phantom.dcm")
    assert np.abs(scan.water.fids).max() > 5 * np.abs(scan.fids).max()


def test_real_philips_headers(cli, real_data, tmp_path):
    headers = real_data / "mrs_more/headers"
    text = (headers / "philips_24x32x4.SPAR").read_text().replace("samples : 512", "samples : 32")
    (tmp_path / "a.SPAR").write_text(text)
    (tmp_path / "a.SDAT").write_bytes(bytes(8 * 32 * 768 * 4))
    scan = mrsi.read_scan(tmp_path / "a.SPAR")
    assert scan.grid == (24, 32, 4)
    assert scan.voxel_mm == pytest.approx((172.5 / 24, 172.5 / 24, 17.5))
    assert scan.excited.sum() == pytest.approx(160 * 126 * 4 / (172.5 / 24) ** 2, rel=0.1)
    assert "edited" in cli.error("info", headers / "philips_mega_press.spar")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("TRAMP=3, VOLUME=2", 1.5 * VOXEL),
        ("BRUKER=T", VOXEL.conj()),
        ("NUNFIL=32", NAA.reshape(4, 1, 1, 32)),
    ],
)
def test_lcmodels_fields(tmp_path, fields, expected):
    numbers = "\n".join(f"{z.real:E} {z.imag:E}" for z in NAA)
    (tmp_path / "a.RAW").write_text(f" $NMID ID='a/b', {fields} $END\n{numbers}")
    np.testing.assert_allclose(
        mrsi.read_scan(tmp_path / "a.RAW", 1e-3, 123).fids, expected, atol=1e-5
    )


@pytest.mark.parametrize("nucleus", ["31P", "2.0", "0E0"])
def test_jmruis_nucleus_by_name_code_or_field(tmp_path, nucleus):
    (tmp_path / "a.txt").write_text(
        "jMRUI Data Textfile\nPointsInDataset: 32\nSamplingInterval: 0.5\nMagneticField: 3\n"
        f"TransmitterFrequency: 5.17E7\nTypeOfNucleus: {nucleus}\nsig(real)\n" + "1\t0\n" * 32
    )
    assert mrsi.read_scan(tmp_path / "a.txt").nucleus == "31P"


@pytest.mark.parametrize(
    ("name", "tool"), [("P1.7", "ge"), ("meas.dat", "twix"), ("fid", "bruker")]
)
def test_raw_formats_name_their_converter(cli, tmp_path, name, tool):
    (tmp_path / name).write_bytes(bytes(500))
    assert f"spec2nii {tool}" in cli.error("info", tmp_path / name)


@attrs.frozen
class NumpySignals(mrsi.ScanFormat):
    title = "NumPy signals"
    suffixes = (".fids.npy",)

    def read(self, path):
        return mrsi.Scan(np.load(path), dwell_s=1e-3, frequency_mhz=123.2)


def test_a_third_party_adds_a_format_in_one_file(cli, tmp_path):
    entry = Entry("scan-format", "numpy", f"{__name__}:NumpySignals", "Signals as an array")
    plugin = types.ModuleType("plugin")
    plugin.CLARET_API, plugin.claret_components = 1, hookimpl(lambda: [entry])
    np.save(tmp_path / "sub-1.fids.npy", GRID)
    try:
        claret.installed().register(plugin, "claret-numpy")
        assert cli.json("info", tmp_path / "sub-1.fids.npy")["format"] == "NumPy signals"
        assert [scan.name for scan in mrsi.list_cohort(tmp_path)] == ["sub-1"]
    finally:
        claret.installed.cache_clear()
