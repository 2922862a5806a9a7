"""STAPLE with a Potts prior on the true classes, by mean field (Kaster 2011, section 5.3).

log p(t) = coupling × Σ over neighbors i, j of [t_i = t_j] × finest spacing / their distance
"""

import attrs
import numpy as np

from claret import Array, parameter
from claret.runtime import check_abort
from claret_fusion.fusion import Fusion
from claret_fusion.methods.factors import normalized
from claret_fusion.methods.patterns import distinct_patterns
from claret_fusion.methods.staple import Ballots, BetaPriors
from claret_fusion.panel import Panel


@attrs.frozen
class StapleMrf(BetaPriors):
    """Works within the marked box, so the background around it has no say."""

    coupling: float = parameter(2.0, "The log odds that one neighbor adds to its class", minimum=0)
    iterations: int = parameter(30, "At most this many", minimum=1)

    def fuse_masks(self, panel: Panel) -> Fusion:
        votes, index = distinct_patterns(panel)
        ballots, pattern = Ballots.of(votes), index.ravel()
        beliefs = votes.shares().T.astype(np.float32)[:, pattern]
        for _ in range(self.iterations):
            check_abort()
            mass = np.column_stack([np.bincount(pattern, b, len(votes.items)) for b in beliefs])
            raters = self.confusion(ballots.counts(mass))
            evidence = ballots.log_likelihood(raters.expected_log).T.astype(np.float32)
            support = _neighbors(beliefs.reshape(-1, *index.shape), panel.spacing)
            logs = evidence[:, pattern] + self.coupling * support.reshape(beliefs.shape)
            step = (normalized(logs.T).T - beliefs) / 2  # whole steps can oscillate
            beliefs += step
            if np.abs(step).max() < 1e-3:
                break
        fusion = Fusion.of_voxels(panel, np.arange(index.size), beliefs.T)
        return attrs.evolve(fusion, confusion=raters.mean)


def _neighbors(beliefs: Array, spacing: tuple[float, ...]) -> Array:
    total = np.zeros_like(beliefs)
    for axis, size in enumerate(spacing, start=1):
        source = (beliefs * (min(spacing) / size)).swapaxes(0, axis)
        target = total.swapaxes(0, axis)
        target[1:] += source[:-1]
        target[:-1] += source[1:]
    return total
