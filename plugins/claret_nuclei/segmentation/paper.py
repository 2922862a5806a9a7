"""The thesis's automatic scheme, after Lou et al. (2011): seeds, a forest and a graph cut."""

import attrs
import numpy as np
from scipy import ndimage

import claret
from claret import Array, Classifier, Samples
from claret.imaging import FilterBank, min_cut, opening
from claret.runtime import generator
from claret_nuclei.scribbles.features import TABLE_4_1, map_features
from claret_nuclei.segmentation.view import View
from claret_nuclei.segmentation.watershed import distance_transform

# Lengths are in nucleus radii, and energies in log odds.
_SEED_SCALES = (0.3, 0.45, 0.6)
_FAINTEST_SEED = 0.15
_REACH = 1.5
_EXAMPLES = 2000
_SMOOTHNESS = 1.0
_FLUX = 20.0
_SHAPE = 2.0


def seeds(view: View) -> Array:
    """Where the image curves down in every direction, at each of several scales."""
    radius, bank = view.looks.radius, FilterBank.of(view.contrast.signal, view.spacing)
    stable = view.contrast.blobs > _FAINTEST_SEED * view.looks.response
    for scale in _SEED_SCALES:
        stable &= bank.hessian_eigenvalues(scale * radius)[0] < 0
    reach = [round(0.1 * radius / step) for step in view.spacing]
    return opening(~opening(~stable, reach), reach)


@attrs.frozen(eq=False)
class SeedForest:
    """A forest that tells seeds from the watersheds between them."""

    classifier: Classifier
    model: object

    @classmethod
    def fit(cls, view: View) -> "SeedForest | None":
        """None if there are no seeds."""
        from skimage.segmentation import find_boundaries, watershed

        inside, rng = seeds(view), generator("seeds")
        flooded = watershed(-view.contrast.signal, ndimage.label(inside)[0])
        between = find_boundaries(flooded) & ~view.contrast.foreground
        far = distance_transform(~inside, view.spacing) > _REACH * view.looks.radius
        wanted = np.zeros(inside.shape, bool)
        for region, most in ((inside, _EXAMPLES), (between, _EXAMPLES), (far, _EXAMPLES // 4)):
            wanted.flat[rng.permutation(np.flatnonzero(region))[:most]] = True
        if len(np.unique(labels := inside[wanted].astype(int))) < 2:
            return None
        setting = view.spacing, view.looks.radius, TABLE_4_1
        rows = map_features(np.asarray, view.contrast.signal, wanted, *setting)
        forest = claret.create("classifier", "forest", trees=50)
        return cls(forest, forest.fit(Samples.of(rows, labels, np.arange(len(rows))), rng))

    def foreground(self, view: View) -> Array:
        """The minimum of the forest's log odds with the smoothness, flux and shape terms.

        By the divergence theorem, the flux of the image's gradient through the outline is a sum of
        its Laplacian inside; it works against shrinking. The shape term makes it costly for an
        object to begin anew on the way out from its seed.
        """
        radius, signal = view.looks.radius, view.contrast.signal
        distance = distance_transform(~seeds(view), view.spacing)
        band = (distance < _REACH * radius) & (view.contrast.level > 0.1)
        mask = np.zeros(band.shape, bool)
        if not band.any():
            return mask

        def log_odds(rows: Array) -> Array:
            return np.diff(self.classifier.score(self.model, rows))[:, 0]

        odds = map_features(log_odds, signal, band, view.spacing, radius, TABLE_4_1)
        scale = 0.2 * radius
        bank = FilterBank.of(signal, view.spacing)
        flux = (
            -(scale**2)
            * bank.laplacian(scale)[band]
            / np.maximum(bank.gaussian(scale)[band], 1e-30)
        )
        node = np.full(band.shape, -1, np.int32)
        node[band] = np.arange(len(odds))
        edges = []
        for axis, step in enumerate(view.spacing):
            nodes, away = node.swapaxes(0, axis), distance.swapaxes(0, axis)
            both = (nodes[:-1] >= 0) & (nodes[1:] >= 0)
            outward = (away[1:][both] - away[:-1][both]) / step
            weight = min(view.spacing) / step
            forward = weight * (_SMOOTHNESS + _SHAPE * np.maximum(-outward, 0))
            backward = weight * (_SMOOTHNESS + _SHAPE * np.maximum(outward, 0))
            edges.append((nodes[:-1][both], nodes[1:][both], forward, backward))
        unary = -odds - _FLUX * np.clip(flux, -1, 1)
        mask[band] = min_cut(unary, *(np.concatenate(each) for each in zip(*edges, strict=True)))
        return mask
