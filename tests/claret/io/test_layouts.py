import shlex

import numpy as np
import pandas as pd
import pytest

import claret
from claret.io import read_table

AXIS = np.arange(1000, 1024, 2)
VALUES = np.random.default_rng(0).uniform(1, 9, (12, 12)).round(3)
NAMES = [f"s-{n}" for n in range(12)]
LABELS = ["Gliöm", "healthy"] * 6
ABOUT = pd.DataFrame({"sample": NAMES, "label": LABELS, "age": np.arange(12) ** 2})
SPECTRA = pd.DataFrame(VALUES, pd.Index(NAMES, name="sample"), AXIS)
TABLE = SPECTRA.assign(label=LABELS)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path, **options):
    data = claret.open_data(path, **{"independent": True} | options)
    return data.source.read(data.origin)


def encoded(encoding):
    TABLE.to_csv("t.txt", sep="\t", encoding=encoding)
    return "t.txt", {}


def orange(folder):
    head, *rows = TABLE.rename(columns={"label": "type"}).to_csv().splitlines()
    lines = [head, "s," + "c," * 12 + "d", "meta" + "," * 13 + "class", *rows]
    (folder / "t.csv").write_text("\n".join(lines), "utf-8")
    return "t.csv", {}


def metaboanalyst(folder):
    TABLE[["label", *AXIS]].T.to_csv("t.csv", sep=";")
    return "t.csv", {}


def metabolon(folder):
    rows = [
        ["", "", "ID", *NAMES],
        ["", "", "Label", *LABELS],
        ["SORT", "BIOCHEMICAL", "HMDB", *NAMES],
    ]
    rows += [[7, place, "", *values] for place, values in zip(AXIS, VALUES.T, strict=True)]
    pd.DataFrame(rows).to_excel("t.xlsx", header=False, index=False)
    return "t.xlsx", {}


def r_with_metadata(folder):
    turned = SPECTRA.T.rename(columns=lambda name: name.replace("-", "."), index=str)
    turned.to_csv("t.txt", sep=" ", index_label=False, quoting=2)
    ABOUT[::-1].to_csv("m.csv", index=False)
    return "t.txt", {"metadata": "m.csv"}


def second_sheet(folder):
    with pd.ExcelWriter("t.xlsx") as book:
        ABOUT[::-1].to_excel(book, sheet_name="Samples", index=False)
        SPECTRA.to_excel(book, sheet_name="Peaks")
    return "t.xlsx", {}


def files(folder, jcamp=False):
    (folder / "f").mkdir()
    for number, (name, values) in enumerate(zip(NAMES, VALUES, strict=True)):
        pairs = zip(AXIS, values, strict=True)
        text = "#Laser=\t785\n" + "".join(f"{x};{y}\r\n".replace(".", ",") for x, y in pairs)
        if jcamp:
            text = (
                "##TITLE=x\n##JCAMP-DX=4.24\n##XFACTOR=1\n##YFACTOR=0.001\n##FIRSTX=1000\n"
                "##LASTX=1022\n##NPOINTS=12\n##XYDATA=(X++(Y..Y))\n1000 "
                + " ".join(f"{1000 * y:.0f}" for y in values)
                + "\n##END=\n"
            )
        (folder / "f" / f"{number:02}_{name}.{'jdx' if jcamp else 'txt'}").write_text(text)
    ABOUT.assign(sample=[f"{n:02}_{name}" for n, name in enumerate(NAMES)]).to_csv(
        "m.csv", index=False
    )
    return "f", {"metadata": "m.csv"}


LAYOUTS = {
    "Windows-1252": lambda _: encoded("cp1252"),
    "UTF-16": lambda _: encoded("utf-16"),
    "JCAMP-DX": lambda folder: files(folder, jcamp=True),
    **{
        f.__name__: f
        for f in (orange, metaboanalyst, metabolon, r_with_metadata, second_sheet, files)
    },
}


@pytest.mark.parametrize("write", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_samples_to_train_and_to_predict(write, tmp_path):
    path, options = write(tmp_path)
    block = read(path, **options)
    np.testing.assert_allclose(block.values, VALUES)
    assert block.axis.tolist() == AXIS.tolist()
    assert [labels.tolist() for labels in block.labels.values()] == [LABELS]
    data = claret.open_data(path)
    np.testing.assert_allclose(
        data.source.read_new(data.origin, block.meta["columns"]).values, VALUES
    )


def test_subfolders_are_classes_and_patients(tmp_path):
    for number, values in enumerate(VALUES):
        (folder := tmp_path / "f" / LABELS[number] / f"p{number % 6}").mkdir(
            parents=True, exist_ok=True
        )
        np.savetxt(folder / f"{number}.txt", np.column_stack([AXIS + number / 100, values]))
    block = read("f", independent=False)
    assert block.labels["label"].tolist() == sorted(LABELS)
    assert block.patients.tolist() == [f"p{n}" for n in (0, 0, 2, 2, 4, 4, 1, 1, 3, 3, 5, 5)]


def test_trackmates_further_headings_are_passed_over(tmp_path):
    text = "LABEL,ID,X,Y\nLabel,Spot ID,X,Y\nLabel,Spot ID,X,Y\n,,(µm),(µm)\n"
    text += "ID0,0,1.5,2\nID1,1,2.5,3\n"
    (tmp_path / "t.csv").write_text(text, "cp1252")
    table = read_table("t.csv")
    assert (table.numbers("x").tolist(), table.rows.tolist()) == ([1.5, 2.5], [5, 6])


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        (("1004:1008",), [1004, 1006, 1008]),
        (("102*", ":1001"), [1000, 1020, 1022]),
        (("1019.9:",), [1020, 1022]),
    ],
)
def test_features_are_headings_wildcards_or_ranges(features, expected):
    assert read(TABLE.reset_index(drop=True), features=features).axis.tolist() == expected


def test_classes_are_kept_joined_or_cut():
    table = SPECTRA.assign(label=["QC", "ctrl", "G3", "G4"] * 3, share=np.arange(12) / 12)
    labels = read(table, class_=("CTRL", "tumor=G*")).labels["label"]
    assert labels.tolist() == ["ctrl", "tumor", "tumor"] * 3
    with pytest.raises(claret.InputError, match="--cutoff"):
        read(table, label="share")
    assert (read(table, label="share", cutoff=0.7).labels["share"] == "above 0.7").sum() == 3


def test_categories_are_features_unless_they_restate_the_class():
    table = TABLE.assign(sex=["F", "F", "M", None] * 3, verdict=["ill", "well"] * 6)
    block = read(table)
    assert block.channels[12:] == ("sex=M",)
    np.testing.assert_equal(block.values[:4, -1], [0, 0, 1, np.nan])
    assert "verdict" in block.meta["columns"].bookkeeping


def test_a_code_of_the_class_is_found_despite_a_gap():
    table = pd.DataFrame(
        {"label": LABELS * 4, "x": VALUES.flat[:48], "z": [np.nan, 1] + [0, 1] * 23}
    )
    assert "z" not in read(table).channels


@pytest.mark.parametrize(
    ("turn", "place"), [(False, "row 4, column '1002'"), (True, r"column 4 \(s-2\), '1002'")]
)
def test_a_stray_word_is_refused_with_its_place(turn, place):
    table = TABLE.astype(object)
    table.iloc[2, 1] = "high"
    (table.T if turn else table).to_csv("t.csv")
    with pytest.raises(claret.InputError, match=f"{place}: 'high' is not a number"):
        read("t.csv")


def test_headings_match_as_numbers_and_another_axis_is_resampled():
    memory, source = read(TABLE).meta["columns"], claret.open_data(TABLE).source

    def new(frame):
        return source.read_new(claret.open_data(frame).origin, memory).values

    np.testing.assert_allclose(new(SPECTRA.rename(columns="X{:.2f}".format)), VALUES)
    finer = np.arange(1030, 990, -0.7)
    np.testing.assert_allclose(new(pd.DataFrame([3 * finer], columns=finer)), [3 * AXIS])
    with pytest.raises(claret.InputError, match="lacks"):
        new(pd.DataFrame([finer], columns=finer + 20))


def test_the_command_in_the_message_works(cli):
    SPECTRA.T.to_csv("t.csv")
    ABOUT.rename(columns={"label": "my class"}).to_csv("samples.csv", index=False)
    command = cli.error("train", "t.csv", "-o", "s.h5").split("For example: claret ")[1]
    output = cli(*shlex.split(command), "--classifier=ridge", "--repeats=1", "--no-report").output
    assert "12 features" in output
    assert "The class is 'my class'" in output


def test_a_table_may_be_very_wide():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 9000))).assign(label=LABELS[:4])
    wide.to_csv("t.csv", index=False)
    assert read("t.csv").values.shape == (4, 9000)
