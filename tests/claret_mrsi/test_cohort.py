import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import claret_mrsi as mrsi
from claret import InputError
from claret.io import Image, write_image
from claret_mrsi import Label

SCAN = mrsi.Scan(np.ones((2, 2, 1, 32), complex), 1e-3, 123.2, echo_time_ms=135, affine=np.eye(4))


def labels_of(tmp_path, text):
    (path := tmp_path / "a.labels.csv").write_text(text)
    return mrsi.read_labels(path, (4, 4, 1))


def test_labels_as_people_type_them(tmp_path):
    text = "X;Y;Z;Quality;Class\n0;0;0; Good ;Tumour\n1;0;0;Not Evaluable;\n\n2;0;0;;Glioma\n"
    assert labels_of(tmp_path, text) == {
        (0, 0, 0): Label("good", "tumor"),
        (1, 0, 0): Label("not evaluable"),
        (2, 0, 0): Label("", "Glioma"),
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("4,0,0,good,", "outside the grid"),
        ("-1,0,0,good,", "outside the grid"),
        ("1,0,0,fine,", "'fine'"),
        ("1,0,0,,poor", "is a quality"),
        ("0,0,0,good,healthy", "line 2"),
    ],
)
def test_a_bad_label_is_named_by_file_and_line(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"a\.labels\.csv, line 3: .*{cause}"):
        labels_of(tmp_path, f"x,y,z,quality,class\n0,0,0,good,tumor\n{line}\n")


@given(
    st.dictionaries(
        st.tuples(*[st.integers(0, 5)] * 3),
        st.builds(
            Label,
            st.sampled_from(mrsi.QUALITIES),
            st.sampled_from(["", "tumor", "Grade 2, low"]),
            st.sampled_from(["", "=1+1", 'a "b"; c', "007", "n/a", "größer"]),
        ),
        max_size=6,
    )
)
def test_labels_survive_writing(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "written.labels.csv"
    mrsi.write_labels(labels, path)
    assert mrsi.read_labels(path) == labels


def test_a_cohort_is_listed_from_bids_names_and_its_sheet(tmp_path):
    for name in ("sub-01/ses-2/mrs/sub-01_ses-2_mrsi.nii.gz", "smith.nii", "nobody.nii"):
        mrsi.write_scan(SCAN, tmp_path / name)
    for name in ("sub-01/ses-1/anat/sub-01_ses-1_T1w", "sub-01/ses-2/anat/sub-01_ses-2_T1w", "t1"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_image(Image(np.ones((2, 2, 2)), np.eye(4)), tmp_path / f"{name}.nii.gz")
    (tmp_path / "broken.nii.gz").write_text("?")
    (tmp_path / "cohort.csv").write_text("scan,patient,anatomy\nsmith,007,t1.nii.gz\n")
    scans = mrsi.list_cohort(tmp_path)
    assert [(s.path.name, s.patient, s.anatomy and s.anatomy.name) for s in scans] == [
        ("broken.nii.gz", None, None),
        ("nobody.nii", None, None),
        ("smith.nii", "007", "t1.nii.gz"),
        ("sub-01_ses-2_mrsi.nii.gz", "sub-01", "sub-01_ses-2_T1w.nii.gz"),
    ]
    for scan in scans:
        assert attrs.evolve(mrsi.find_scan(scan.path), name=scan.name) == scan


@pytest.mark.parametrize(
    ("name", "scan", "cause"),
    [
        ("someone", SCAN, "whose scan"),
        ("sub-02", SCAN, "same signals"),
        ("sub-02", attrs.evolve(SCAN, fids=2 * SCAN.fids, echo_time_ms=30), "30 ms, but 135 ms"),
        ("sub-02", None, "would go unused"),
    ],
)
def test_training_refuses_a_cohort_that_would_mislead(cli, tmp_path, name, scan, cause):
    for stem, each in (("sub-01", SCAN), (name, scan)):
        mrsi.write_labels({(0, 0, 0): Label("good", "tumor")}, tmp_path / f"c/{stem}.labels.csv")
        if each:
            mrsi.write_scan(each, tmp_path / f"c/{stem}.nii")
    assert cause in cli.error("train", tmp_path / "c", "-o", tmp_path / "study.h5")


def test_a_scan_never_gets_the_anatomy_of_another_visit_or_patient(tmp_path):
    for name in ("sub-01_visit2_mrsi.nii", "scan.nii", "new/scan.nii"):
        mrsi.write_scan(SCAN, tmp_path / name)
    write_image(Image(np.ones((2, 2, 2)), np.eye(4)), tmp_path / "sub-01_visit1_T1w.nii")
    (tmp_path / "cohort.csv").write_text("scan,patient,anatomy\nscan,a,sub-01_visit1_T1w.nii\n")
    assert mrsi.find_scan(tmp_path / "scan.nii").anatomy
    assert not mrsi.find_scan(tmp_path / "new/scan.nii").anatomy
    assert not mrsi.find_scan(tmp_path / "sub-01_visit2_mrsi.nii").anatomy
