"""A new user's path, in a new environment that has the built wheel."""

import json
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.simulation import frame

GOOD = "from claret.hookspecs import Entry, hookimpl\nCLARET_API = 1\n@hookimpl\n"
BROKEN = {
    "imports": ("import no_such_module", "ModuleNotFoundError"),
    "exits": ("raise SystemExit(3)", "SystemExit"),
    "signature": (GOOD + "def claret_components(extra): return []", "PluginValidationError"),
    "raises": (GOOD + "def claret_components(): 1 / 0", "ZeroDivisionError"),
    "duplicate": (
        GOOD + "def claret_components(): return [Entry('classifier', 'ridge', 'a:B', '')]",
        "both claim",
    ),
    "version": ("CLARET_API = 99", "API version 1"),
    "target": (
        GOOD + "def claret_components(): return [Entry('source', 'gone', 'a:B', '')]",
        "is broken",
    ),
}


class Environment:
    """It borrows the libraries of the running one, but not its CLARET, which comes first."""

    def __init__(self, folder):
        self.folder = folder
        self.run(sys.executable, "-m", "venv", "--without-pip", "env")
        self.packages = next(folder.glob("env/lib/*/site-packages"))
        (libraries := folder / "libraries").mkdir()
        for path in Path(site.getsitepackages()[0]).iterdir():
            if "claret" not in path.name:
                (libraries / path.name).symlink_to(path)
        (self.packages / "libraries.pth").write_text(str(libraries))
        self.uv("install", "--no-deps", Path(__file__).parents[3])
        frame().to_csv(folder / "t.csv", index=False)

    def run(self, *words, status=0):
        clean = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        done = subprocess.run(words, cwd=self.folder, env=clean, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def uv(self, verb, *words):
        offline = ["--no-build-isolation", "--offline", "--no-cache"] * (verb == "install")
        self.run(sys.executable, "-m", "uv", "pip", verb, "-p", "env/bin/python", *offline, *words)

    def claret(self, *words, status=0):
        return self.run("env/bin/claret", *words, status=status)


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("user"))


def test_generate_install_check_train_and_predict(env):
    kinds = {"foo": "classifier", "soft": "preprocessor", "fair": "statistic", "zipped": "storage"}
    for name, kind in kinds.items():
        env.claret("plugins", "new", f"claret-{name}", "--kind", kind)
    assert len((env.folder / "claret-foo/claret_foo/classifier.py").read_text().splitlines()) <= 25
    env.uv("install", "--no-deps", *(f"./claret-{name}" for name in kinds))
    assert "FAIL" not in env.claret("plugins", "check", "foo")
    assert " passed" in env.run(
        "env/bin/python", "-m", "pytest", *(f"claret-{name}" for name in kinds)
    )

    (env.folder / "s.toml").write_text(
        'classifiers.ridge = {}\nclassifiers.foo = {preprocessors = ["soft", "whitening"]}'
    )
    found = json.loads(
        env.claret("train", "t.csv", "-o", "s.zipped", "--suite", "s.toml", "--json")
    )
    foo = found["tasks"]["label"]["classifiers"]["foo"]
    assert foo["candidates"] == 4 and foo["auc"] > 0.8 and foo["fair_interval"][0] > 0.5
    assert "<th>Fair</th>" in (env.folder / "s.html").read_text()
    env.claret("predict", "s.zipped", "t.csv", "-o", "p.csv", "--classifier", "foo")
    assert (pd.read_csv(env.folder / "p.csv").label == frame().label).mean() > 0.75

    env.uv("uninstall", "claret-foo", "claret-fair")
    refusal = env.claret(
        "predict", "s.zipped", "t.csv", "-o", "q.csv", "--classifier", "foo", status=2
    )
    assert "pip install claret-foo" in refusal
    env.claret("predict", "s.zipped", "t.csv", "-o", "q.csv", "--classifier", "ridge")
    env.claret("report", "s.zipped", "-o", "r.html")
    assert "<th>Fair</th>" in (env.folder / "r.html").read_text()


def test_broken_plugins_are_named_and_take_nothing_down(env):
    for name, (code, _) in BROKEN.items():
        (env.packages / f"bad_{name}.py").write_text(code)
        (info := env.packages / f"bad_{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: bad-{name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[claret]\n{name} = bad_{name}\n")
    problems = json.loads(env.claret("plugins", "list", "--json"))["problems"]
    for name, (_, cause) in BROKEN.items():
        assert any(f"bad-{name}" in problem and cause in problem for problem in problems)
    assert "train" in env.claret("--help")
    env.claret("train", "t.csv", "-o", "b.h5", "--classifier", "ridge")
    env.claret("predict", "b.h5", "t.csv", "-o", "b.csv")
    env.claret("plugins", "check", "ridge")


def test_it_works_with_nowhere_to_write_but_the_output(env, monkeypatch):
    """Permissions do not bind root, so a file stands where each cache folder would go."""
    for folder in {path.parent for path in env.packages.glob("claret*/**/*.py")}:
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        (folder / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, os.devnull)
    env.claret("train", "t.csv", "-o", "f.h5", "--classifier", "forest", "--folds", "2")
    assert "The model is forest" in (env.folder / "f.html").read_text()
