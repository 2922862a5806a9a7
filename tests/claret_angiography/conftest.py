import pytest

from claret_angiography import Scene


@pytest.fixture(scope="session")
def scan():
    """Repeats and truth of 24 positions, six at each noise level."""
    scene = Scene.random((24, 96, 96), vessels=6, seed=11)
    return scene.scan(scene.motion("levels"))


@pytest.fixture(scope="session")
def labels(scan):
    return {n: scan[1][n].astype("u1") + 1 for n in (3, 9, 15, 21)}
