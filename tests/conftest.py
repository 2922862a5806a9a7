import json
import os
from pathlib import Path

import hypothesis
import pytest
from click.testing import CliRunner

from claret.cli.main import main

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data. Without it a test is skipped; with it a missing file fails."""
    if not (folder := os.environ.get("CLARET_TEST_DATA")):
        pytest.skip("CLARET_TEST_DATA is not set")
    return Path(folder)


class Cli:
    """Runs the command line in this process."""

    def __call__(self, *words, status=0):
        result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *words, status=0):
        return json.loads(self(*words, "--json", status=status).stdout)

    def error(self, *words):
        """The message of a command that must refuse its input."""
        return self(*words, status=2).stderr


@pytest.fixture(scope="session")
def cli():
    return Cli()


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium from the PATH. CI must have it."""
    from tests.browser import chromium, executable

    if not executable() and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with chromium() as running:
        yield running
