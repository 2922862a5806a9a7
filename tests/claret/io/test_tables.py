import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import claret
from claret.io import read_table, write_table
from claret.io.tables.source import TableSource
from claret.io.tables.writer import csv_text
from tests.simulation import frame

CLEAN = "patient,label,a,b\n007,tumor,1.5,-2\n7,healthy,0.25,3e2\n7,tumor,1.125,4\n"
FORMS = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Export of 3 May, by ward\n\n" + CLEAN,
    "padded title": "Spectra,,,\nSite:,Bonn,,\n,,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n7,h", "\n,,,\n\n  \n7,h") + "\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("patient,label", "Patient,LABEL").replace(
        "7,tumor,1.1", "7,tumor ,1.1"
    ),
    "a last column that no row reaches": CLEAN.replace("a,b\n", "a,b,\n"),
    "total": CLEAN + ",Total,2.875,302\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "minus sign": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_a_table_as_people_save_it_equals_the_clean_one(tmp_path, text):
    (path := tmp_path / "t.csv").write_bytes(text.encode())
    table = read_table(path)
    assert table.numbers(["A", "b"]).tolist() == [[1.5, -2], [0.25, 300], [1.125, 4]]
    assert table.names("label").tolist() == ["tumor", "healthy", "tumor"]
    assert table.names("patient").tolist() == ["007", "7", "7"]
    assert len(table.columns) == 4


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.xlsx"])
def test_every_format_round_trips(tmp_path, name):
    write_table(pd.DataFrame({"=x": [0.1, -2.0], "name": ["=1+1", "ä, b"]}), tmp_path / name)
    table = read_table(tmp_path / name)
    assert table.numbers("=x").tolist() == [0.1, -2]
    assert table.text("name").tolist() == ["=1+1", "ä, b"]


@given(
    st.lists(st.tuples(st.floats(-1e9, 1e9), st.floats(-1, 1)), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ".")]),
)
def test_numbers_survive_every_dialect(tmp_path_factory, rows, marks):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    pd.DataFrame(rows, columns=["a", "b"]).to_csv(path, sep=marks[0], decimal=marks[1], index=False)
    np.testing.assert_allclose(read_table(path).numbers(["a", "b"]), rows, 1e-11, 1e-15)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"a,b\n", "no rows"),
        (b"a,b\n1,2\n\n3,\n", "row 4, column 'b': the value is missing"),
        (b"Title\na,b\n1,2\n3,high\n", "row 4, column 'b': 'high' is not a number"),
        (b"a,b\n1,2\n3,inf\n", "row 3, column 'b'"),
        (b"a;b\n1,5;2\n2,5;1.234\n", "'1.234' is ambiguous"),
        (b'a,b\n1,"1,234"\n', "'1,234' is ambiguous"),
        (b"a,b\n1,2\n1,5,2\n3,4\n5,6\n7,8\n", "row 3: there are more cells than headings"),
        (b"a,b\n" + b"1,2\n" * 99 + b"1,5,2\n", "line 101"),
        (b"a,b,A\n1,2,3\n", "two columns are named 'a'"),
        ("a,b\n1,ä\n".encode("cp1252"), "'ä' is not a number"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0), "not UTF-8"),
    ],
)
def test_bad_tables_name_the_place_and_the_cause(tmp_path, content, message):
    (path := tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(claret.InputError, match=message):
        read_table(path).numbers(["a", "b"])


def test_a_class_that_is_named_average_keeps_its_row(tmp_path):
    (path := tmp_path / "t.csv").write_text("label,x\ngood,1\npoor,5\naverage,2\n")
    assert len(read_table(path)) == 3


def test_labels_in_any_letter_case_are_one_class(tmp_path):
    (path := tmp_path / "t.csv").write_text("label,x\nTumor,1\ntumor,1\n TUMOR,1\ntumor,1\nn/a,1\n")
    assert read_table(path).names("label").tolist() == ["tumor"] * 4 + [""]


@given(
    st.lists(
        st.tuples(
            st.floats(), st.floats(width=32), st.integers(-(2**63), 2**63 - 1), st.text('aä1,;"\n ')
        ),
        min_size=1,
    )
)
def test_written_cells_are_what_the_csv_module_and_float_read_back(rows):
    table = pd.DataFrame(rows, columns=["a", 'b,"', "c", "d"]).astype({'b,"': "f4"})
    heading, *cells = csv.reader(io.StringIO(csv_text(table)))
    found = [(float(a or "nan"), np.float32(b or "nan"), int(c), d) for a, b, c, d in cells]
    assert heading == list(table)
    np.testing.assert_equal(found, rows)


def test_formulas_stay_text_and_numbers_stay_numbers():
    cells = ["=SUM(A1)", "@x", "+cmd", "-1.5", "-"]
    assert csv_text({"a": cells}).split()[1:] == ["'=SUM(A1)", "'@x", "'+cmd", "-1.5", "-"]


@pytest.mark.parametrize("name", ["sample_id", "ScanID", "Unnamed: 0", "counter"])
def test_identifiers_are_left_out_and_named(name):
    data = claret.open_data(frame().assign(**{name: np.arange(360)[::-1]}))
    assert data.source.read(data.origin).meta["columns"].identifiers == (name,)


def test_a_column_that_may_be_an_identifier_needs_a_decision():
    table = claret.open_data(
        frame().assign(tag=np.random.default_rng(0).permutation(360) ** 2)
    ).origin
    with pytest.raises(claret.InputError, match="--ignore or to --feature"):
        TableSource().read(table)
    assert "tag" in TableSource(feature=("tag",)).read(table).channels
    assert "tag" not in TableSource(ignore=("TAG",)).read(table).channels
