import glob
import re
import shlex
import sys
import types
from pathlib import Path

import pytest

from claret.cli.main import main
from tests.example_inputs import INPUTS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEED_MORE = {"workbench", "--scheduler", "foo"}
"""A server, a cluster or an installed plugin. These are parsed here, and run by their own tests."""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "example", script := types.ModuleType("example"))
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), vars(script))


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("claret ")]


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_the_commands_run_in_their_order(cli, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    INPUTS.get(page.stem, lambda: None)()
    for words in commands(page):
        if NEED_MORE.intersection(words):
            main.get_command(None, words[0]).make_context(words[0], words[1:])
        elif ">" in words:
            Path(words[-1]).write_text(cli(*words[:-2]).stdout, "utf-8")
        else:
            cli(*(each for word in words for each in sorted(glob.glob(word)) or [word]))  # noqa: PTH207


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
