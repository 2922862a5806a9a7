"""The vessels' center lines, as a network of segments."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import attrs
import numpy as np
from scipy import ndimage

from claret import Array

Pixel = tuple[int, int]
_STRIDE = 5
"""Lengths are summed over chords of this many pixels, because a staircase is longer than a line."""


@attrs.frozen(eq=False)
class Skeleton:
    """Center lines one pixel wide, without the spurs that rough walls cause."""

    image: Array
    segments: list[Array]
    """(n, 2) pixels from one end or junction to the next."""
    branch_points: Array
    """(n, 2). Junctions that lie within a vessel's width of each other count once."""

    @classmethod
    def of(cls, vessels: Array) -> "Skeleton":
        """From a boolean image."""
        from skimage.morphology import skeletonize

        radii = ndimage.distance_transform_edt(vessels)
        margin = min(int(2 * radii.max()), 64) + 1
        image = skeletonize(_continued(vessels, radii, margin))[margin:-margin, margin:-margin]
        links = _links(image)
        for path in list(_paths(links)):
            tip, root = sorted((path[0], path[-1]), key=lambda pixel: len(links[pixel]))
            if len(links[tip]) == 1 and len(links[root]) > 2 and len(path) <= 1.5 * radii[root] + 2:
                image[tuple(np.transpose([pixel for pixel in path if pixel != root]))] = False
        links = _links(image)
        junctions, segments = np.zeros_like(image), []
        for path in _paths(links):
            forks = [end for end in (path[0], path[-1]) if len(links[end]) > 2]
            if len(forks) == 2 and len(path) <= radii[path[0]] + radii[path[-1]]:
                forks = path
            else:
                segments.append(np.array(path))
            for fork in forks:
                junctions[fork] = True
        groups, count = ndimage.label(junctions, np.ones((3, 3)))
        centers = ndimage.center_of_mass(junctions, groups, np.arange(1, count + 1))
        return cls(image, segments, np.reshape(centers, (-1, 2)))


def arc_length(path: Array) -> float:
    """Of (n, 2) points that follow each other."""
    corners = np.linspace(0, len(path) - 1, 2 + (len(path) - 2) // _STRIDE).round().astype(int)
    return float(np.linalg.norm(np.diff(path[corners], axis=0), axis=1).sum())


def _continued(vessels: Array, radii: Array, margin: int) -> Array:
    """Extend vessels that cross the image's edge, but not those along it, to keep their ends."""
    padded = np.pad(vessels, margin)
    for turn in range(4):
        edge = np.rot90(radii, turn)[0]
        for (run,) in ndimage.find_objects(ndimage.label(edge)[0]):
            if run.stop - run.start <= 6 * edge[run].max():
                np.rot90(padded, turn)[:margin, margin:-margin][:, run] = True
    return padded


def _links(image: Array) -> dict[Pixel, list[Pixel]]:
    """Each pixel's neighbors. A diagonal counts only where no two straight steps replace it."""
    pixels = {(y, x) for y, x in np.argwhere(image).tolist()}
    links = defaultdict(list)
    for y, x in sorted(pixels):
        for dy, dx in ((0, 1), (1, 0), (1, 1), (1, -1)):
            other = y + dy, x + dx
            if other in pixels and not (dy and dx and {(y + dy, x), (y, x + dx)} & pixels):
                links[y, x].append(other)
                links[other].append((y, x))
    return dict(links)


def _paths(links: dict[Pixel, list[Pixel]]) -> Iterator[list[Pixel]]:
    """Walk every link once: from ends and junctions first, so that only rings remain."""
    walked: set[tuple[Pixel, Pixel]] = set()
    for start in sorted(links, key=lambda pixel: len(links[pixel]) == 2):
        for step in links[start]:
            if (start, step) in walked:
                continue
            path = [start, step]
            while len(links[path[-1]]) == 2 and path[-1] != start:
                path.append(next(pixel for pixel in links[path[-1]] if pixel != path[-2]))
            walked.update(pairwise(path), pairwise(path[::-1]))
            yield path
