import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile

import claret
import claret_mrsi
import claret_nuclei
import claret_tracking
from claret.io import Checkpoints
from claret.runtime import parallel_map
from tests.claret_tracking.references import as_table
from tests.simulation import frame

CLARET = sys.executable, "-m", "claret"
calls = []


def slow(item, shared, rng):
    calls.append(item)
    time.sleep(0.06)
    return item.read_text() * int(shared["factor"].sum())


def test_finished_items_are_reused_only_for_the_same_input(tmp_path):
    items = {name: tmp_path / name for name in "ab"}
    for name, path in items.items():
        path.write_text(name)

    def run(factor=1, seed=0):
        calls.clear()
        with claret.using(checkpoints=Checkpoints(tmp_path / "steps"), seed=seed):
            found = parallel_map(slow, items, {"factor": np.array([factor])}, "Working")
        return "".join(found.values()), len(calls)

    assert [run(), run(), run(factor=2), run(seed=1)] == [
        ("ab", 2),
        ("ab", 0),
        ("aabb", 2),
        ("ab", 2),
    ]
    before = items["a"].stat()
    items["a"].write_text("c")
    os.utime(items["a"], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run() == ("cb", 1)
    for step in tmp_path.glob("steps/*"):
        step.write_bytes(step.read_bytes()[:-20])
    assert run() == ("cb", 2)


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame(rows=3000, channels=30).to_csv("t.csv", index=False)
    return "t.csv"


def test_a_killed_run_leaves_the_old_output_and_resumes_to_the_same_result(cli, table):
    words = "train", table, "--classifier", "forest", "--no-report", "--force", "-o"
    expected = cli.json(*words, "whole.h5")["tasks"]
    Path("s.h5").write_text("old")
    with subprocess.Popen([*CLARET, *words, "s.h5", "--jobs", "1"]) as process:
        while len(list(Path().glob(".claret-resume-s.h5/*.step"))) < 3:
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    assert Path("s.h5").read_text() == "old"
    found = json.loads(subprocess.check_output([*CLARET, *words, "s.h5", "--json"]))
    assert found["resumed"] >= 3 and found["tasks"] == expected
    assert sorted(path.name for path in Path().iterdir()) == ["s.h5", "t.csv", "whole.h5"]


@pytest.mark.parametrize("cohort", [False, True])
def test_steps_after_a_resumed_one_are_resumed_too(tmp_path, monkeypatch, cohort):
    monkeypatch.setattr("claret.io.storage.checkpoints._WORTH_KEEPING_S", 0)
    monkeypatch.setattr("claret.io.storage.checkpoints._BYTES_PER_SECOND_OF_WORK", 1e15)
    if cohort:
        claret_mrsi.simulate_cohort(data := tmp_path / "c", patients=5, grid=(8, 8, 1), points=256)
    else:
        frame(rows=120).to_csv(data := tmp_path / "t.csv", index=False)
    suite = claret.load_suite("brain" if cohort else "default").replace(folds=2, repeats=1)
    suite, steps = suite.replace(classifiers=["ridge", "forest"]), []
    for _ in range(2):
        with claret.using(checkpoints=Checkpoints(tmp_path / "steps")):
            suite.run(data)
        steps.append(sorted(tmp_path.glob("steps/*.step")))
    assert len(steps[0]) > 6 and steps[0] == steps[1]


def movie():
    frames = claret_nuclei.simulate((300, 300), 80, frames=6)
    images, labels = zip(*((frame.image, frame.labels) for frame in frames), strict=True)
    for name, stack in (("movie.tif", images), ("truth.tif", labels)):
        tifffile.imwrite(name, np.array(stack), metadata={"axes": "TYX"})
    return ["segment", "movie.tif", "--truth", "truth.tif"], "evaluation.csv"


def blocks():
    image = next(claret_nuclei.simulate((300, 300), 80)).image
    tifffile.imwrite("large.tif", np.tile(image, (8, 8)))
    return ["segment", "large.tif", "--radius", 7], "objects.csv"


def cells():
    table = as_table(claret_tracking.simulate(100, 12, 2))
    table.assign(x=table.x + 99, y=table.y + 99).to_csv("cells.csv", index=False)
    return ["track", "cells.csv"], "res_track.txt"


def cohort():
    claret_mrsi.simulate_cohort("cohort", patients=5, grid=(10, 12, 1), points=256)
    return ["train", "cohort", "--classifier", "ridge"], None


@pytest.mark.parametrize("prepare", [movie, blocks, cells, cohort])
def test_a_run_that_fails_at_its_end_resumes_to_the_same_result(cli, table, monkeypatch, prepare):
    def no_room(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("claret.io.storage.checkpoints._WORTH_KEEPING_S", 0)
    words, result = prepare()
    words += ["--no-report", "-o"]
    whole = cli.json(*words, "whole")
    with monkeypatch.context() as full:
        full.setattr("claret.io.storage.output._replace", no_room)
        assert "No space" in cli.error(*words, "out")
    again = cli.json(*words, "out")
    assert again["resumed"] >= 1 and again.get("tasks") == whole.get("tasks")
    assert not result or Path("out", result).read_text() == Path("whole", result).read_text()


@pytest.mark.parametrize("options", [[], ["--no-report"]])
def test_a_full_disk_leaves_the_old_output(table, options):
    for name in ("s.h5", "s.html"):
        Path(name).write_text("old")
    done = subprocess.run(
        [*CLARET, "train", table, "--classifier", "ridge", "-o", "s.h5", "--force", *options],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    assert [path.read_text() for path in Path().glob("s.*")] == ["old", "old"]
    assert not list(Path().glob(".claret-unfinished*"))
