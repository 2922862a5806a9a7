"""A real scheduler and worker processes on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import claret
import claret_mrsi
from claret.runtime import parallel_map
from tests.simulation import frame


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as running:
        yield running


def test_a_killed_worker_changes_nothing_and_data_reaches_each_worker_once(cluster, tmp_path):
    def work(item, shared, rng):
        data, folder = shared
        if item == 5 and not (folder / "killed").exists():
            (folder / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.05)
        return data.sum() + rng.random(), os.getpid(), data.ctypes.data

    items, shared = {n: n for n in range(40)}, (np.arange(1e5), tmp_path)
    with claret.using(scheduler=cluster.scheduler_address, seed=3):
        there = list(parallel_map(work, items, shared, "Working").values())
    with claret.using(seed=3):
        here = list(parallel_map(work, items, shared, "Working").values())
    assert [found[0] for found in there] == [found[0] for found in here]
    workers, copies = {found[1] for found in there}, {found[1:] for found in there}
    assert (tmp_path / "killed").exists() and os.getpid() not in workers
    assert len(workers) == len(copies) > 1


def both(cluster, *words, out):
    """Run a command as a process, here and on the cluster. It writes here/OUT and there/OUT."""

    def run(*more):
        typed = [sys.executable, "-m", "claret", *map(str, words), "--no-report", "--json", *more]
        return json.loads(subprocess.check_output(typed))

    here, before = run("-o", f"here/{out}"), cluster.scheduler.n_tasks
    there = run("-o", f"there/{out}", "--scheduler", cluster.scheduler_address)
    assert cluster.scheduler.n_tasks > before
    return here, there


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_suite_and_a_cohort_give_the_local_results(cli, cluster, scratch):
    frame().to_csv("t.csv", index=False)
    here, there = both(cluster, "train", "t.csv", "--folds", 3, out="s.h5")
    assert here["tasks"] == there["tasks"] and not here["tasks"]["label"]["failures"]
    claret_mrsi.simulate_cohort("cohort", patients=5, grid=(10, 12, 1), points=256)
    here, there = both(cluster, "train", "cohort", "--classifier", "ridge", out="c.h5")
    assert here["tasks"] == there["tasks"]
    Path("cohort/sub-01_mrsi.nii.gz").write_bytes(b"damaged")
    refusal = cli.error("train", "cohort", "-o", "x.h5", "--scheduler", cluster.scheduler_address)
    assert "sub-01_mrsi.nii.gz: cannot be read" in refusal


def test_tracking_gives_the_local_result(cluster, scratch, real_data):
    cells = pd.read_csv(next((real_data / "lineages").glob("*Pm09*")))
    cells[cells.t < cells.t.min() + 12].drop(columns="parent").to_csv("cells.csv", index=False)
    both(cluster, "track", "cells.csv", out="t.csv")
    assert Path("here/t.csv").read_text() == Path("there/t.csv").read_text()


def test_segmentation_gives_the_local_result(cluster, scratch, real_data):
    images = sorted(
        path for path in (real_data / "nuclei/2d").rglob("*.*") if "mask" not in str(path)
    )
    copies = [shutil.copy(path, path.name) for path in images[:3]]
    truth = str(images[0]).replace("img", "mask")
    here, there = both(cluster, "segment", *copies, "--truth", truth, out="out")
    assert here["frames"] == there["frames"] and any("f1_iou50" in row for row in there["frames"])
    assert Path("here/out/objects.csv").read_text() == Path("there/out/objects.csv").read_text()
