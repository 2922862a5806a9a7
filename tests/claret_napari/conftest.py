import os
import sys

import numpy as np
import pytest

from claret.io import Image, write_image
from claret_nuclei import simulate

SPACING = (0.5, 0.5)


@pytest.fixture(scope="session")
def _viewer():
    """One for all tests, since it takes seconds to open. CI must have a display."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no display")
    pytest.importorskip("napari")
    from tests.claret_napari.user import User

    yield (user := User())
    user.viewer.close()


@pytest.fixture
def user(_viewer, monkeypatch):
    """Qt hands the errors of slots to the exception hook, where they would pass unseen."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    yield _viewer
    _viewer.clear()
    if errors:
        raise errors[0]


@pytest.fixture(scope="session")
def movie(tmp_path_factory):
    """A folder with movie.tif and truth.tif, and their values."""
    folder = tmp_path_factory.mktemp("movie")
    frames = list(simulate((96, 112), nuclei=10, frames=4, division=0.1))
    values = np.array([each.image for each in frames]), np.array([each.labels for each in frames])
    for name, each in zip(("movie.tif", "truth.tif"), values, strict=True):
        write_image(Image(each, axes="tyx").with_spacing(SPACING), folder / name)
    return folder, *values
