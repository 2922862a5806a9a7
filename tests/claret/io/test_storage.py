import json
import sys
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import claret
from claret.io import load, save, staged
from claret.io.storage.archive import pack, unpack
from claret.io.storage.output import check_output
from claret.io.storage.sparing import spare_inputs
from claret.io.storage.state import Encoder, decode
from tests.simulation import frame, study


@attrs.frozen
class Box(claret.Component):
    kind = "box"
    content: object = None


leaves = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | arrays.arrays(
        st.sampled_from(["?", "u1", "i8", "f4", "c16"]),
        arrays.array_shapes(min_dims=0, max_dims=2, min_side=0),
    )
)
values = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.text(max_size=4) | st.integers(), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(values, st.sampled_from(["x.h5", "x.zarr"]))
def test_any_plain_value_round_trips(tmp_path_factory, value, name):
    path = tmp_path_factory.mktemp("store") / name
    save(Box(value), path)
    np.testing.assert_equal(load(path, Box).content, value)


@pytest.mark.parametrize("name", ["study.h5", "study.zarr"])
def test_a_reloaded_study_predicts_and_reports_identically(tmp_path, name):
    before = study(["ridge", "forest", "knn", "rbf-svm"], frame(classes=3, rows=180), folds=2)
    before.save(tmp_path / name)
    after = claret.Study.load(tmp_path / name)
    assert after.summary() == before.summary()
    for classifier in before.task().classifiers:
        new = frame(seed=5)
        assert after.predict(new, classifier=classifier).equals(
            before.predict(new, None, classifier)
        )


def test_damage_anywhere_is_noticed_or_harmless(tmp_path):
    original = study()
    original.save(path := tmp_path / "study.h5")
    whole, noticed = path.read_bytes(), 0
    for place in np.linspace(0, len(whole) - 9, 40).astype(int):
        for damaged in (whole[: place + 1], whole[:place] + b"\x5a" * 8 + whole[place + 8 :]):
            path.write_bytes(damaged)
            try:
                assert claret.Study.load(path).summary() == original.summary()
            except claret.InputError as error:
                noticed += "damaged" in str(error)
    assert noticed >= 60


@pytest.mark.parametrize(
    "name", ["os:system", "this:x", "claret.__main__:run", "claret.io.storage.output:Path"]
)
def test_a_stored_name_cannot_import_or_call_other_code(name):
    with pytest.raises(claret.PluginError, match="needs the class"):
        decode({"class": name, "origin": None, "version": 1, "state": {}}, {})
    assert "this" not in sys.modules


def test_old_state_is_migrated_and_newer_state_is_refused(monkeypatch):
    old = Encoder().encode(Box(1), "")
    monkeypatch.setattr(Box, "state_version", 3, raising=False)
    migrate = classmethod(lambda _, state, version: {"content": state["content"] * 10 + version})
    monkeypatch.setattr(Box, "migrate", migrate, raising=False)
    assert decode(old, {}) == Box(112)
    with pytest.raises(claret.PluginError, match="newer release"):
        decode(old | {"version": 4}, {})
    manifest = json.loads(pack(Box(1)).manifest) | {"claret_format": 99}
    with pytest.raises(claret.PluginError, match="Upgrade CLARET"):
        unpack(claret.Archive(json.dumps(manifest), {}))


def test_a_failure_leaves_the_old_output(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(RuntimeError), staged(path) as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need two renames")
def test_a_folder_that_is_being_replaced_is_never_absent(tmp_path):
    def write():
        with staged(tmp_path / "out") as folder:
            folder.mkdir()
            (folder / "a").touch()

    write()
    with ThreadPoolExecutor(1) as other:
        writing = other.submit(lambda: [write() for _ in range(200)])
        while not writing.done():
            assert (tmp_path / "out").is_dir()
    writing.result()


def test_an_output_within_a_staged_folder_comes_and_goes_with_it(tmp_path):
    def write(then):
        with staged(tmp_path / "out") as folder:
            folder.mkdir()
            save(Box(1), tmp_path / "out/models/m.h5")
            then()

    with pytest.raises(ZeroDivisionError):
        write(lambda: 1 / 0)
    with pytest.raises(claret.InputError, match="same name"):
        write(lambda: save(Box(2), tmp_path / "out/models/m.h5"))
    assert not list(tmp_path.iterdir())
    for _ in range(2):
        write(lambda: None)
        assert load(tmp_path / "out/models/m.h5", Box).content == 1


def test_force_replaces_our_folder_but_never_other_files_or_an_input(tmp_path):
    for name in ("first.csv", "second.csv"):
        with staged(out := tmp_path / "out") as folder:
            folder.mkdir()
            (folder / name).touch()
    assert [file.name for file in out.glob("*.csv")] == ["second.csv"]
    with pytest.raises(claret.InputError, match="would replace the input"):
        spare_inputs(out, [out / "second.csv"])
    (out / "mine.txt").touch()
    with pytest.raises(claret.InputError, match=r"mine\.txt"):
        check_output(out, True)
