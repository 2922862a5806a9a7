"""Dawid and Skene's model with subtypes of each class (EBCC: Li, Rubinstein and Cohn, ICML 2019).

true class t ~ Categorical(p),    subtype s ~ Categorical(q[t]),
rater r's vote ~ Categorical(confusion[r, t, s])

Raters who err on the same hard items are not independent given the class. Subtypes absorb that,
where the plain model would move those items into the wrong class.
"""

import attrs
import numpy as np
from scipy.special import entr

from claret import Array, parameter
from claret.runtime import check_abort, generator
from claret_fusion.fuser import Fuser
from claret_fusion.fusion import Fusion
from claret_fusion.methods.factors import Dirichlet, normalized
from claret_fusion.methods.staple import Ballots
from claret_fusion.votes import Votes

_RIGHT, _WRONG, _SUBTYPE = 4.0, 1.0, 0.1
"""The paper's priors: votes for the true class and for each other, and items per subtype."""
_STARTS, _ITERATIONS, _TOLERANCE = 3, 200, 2e-5


@attrs.frozen
class Subtypes(Fuser):
    """Variational inference from several random starts, of which the best bound is kept."""

    subtypes: int = parameter(4, "Of each class; 1 is the plain model", minimum=1, maximum=20)

    def fuse_votes(self, votes: Votes) -> Fusion:
        ballots, shares = Ballots.of(votes), votes.shares()
        rngs = [generator("subtypes", n) for n in range(_STARTS if self.subtypes > 1 else 1)]
        starts = (shares[..., None] * r.dirichlet([1] * self.subtypes, shares.shape) for r in rngs)
        return max((_fit(votes, ballots, s) for s in starts), key=lambda f: f.evidence_bound or 0)


def _fit(votes: Votes, ballots: Ballots, posterior: Array) -> Fusion:
    """From a first `posterior` over (items, classes, subtypes)."""
    items, classes, subtypes = posterior.shape
    matrix, weights, bounds = ballots.matrix.tocsr(), votes.weights, list[float]()
    vote_prior = np.where(np.eye(classes), _RIGHT, _WRONG)[:, None]
    class_prior = 1 + weights @ votes.shares()
    for _ in range(_ITERATIONS):
        check_abort()
        mass = posterior * weights[:, None, None]
        counts = (matrix.T @ mass.reshape(items, -1)).reshape(-1, classes, classes, subtypes)
        factors = (
            Dirichlet(vote_prior, counts.transpose(0, 2, 3, 1)),
            Dirichlet(np.full(subtypes, _SUBTYPE), mass.sum(axis=0)),
            Dirichlet(class_prior, mass.sum(axis=(0, 2))),
        )
        bounds.append(
            float(sum(f.bound() for f in factors) + weights @ entr(posterior).sum((1, 2)))
        )
        confusion, of_subtypes, of_classes = (each.expected_log for each in factors)
        logs = matrix @ confusion.transpose(0, 3, 1, 2).reshape(-1, classes * subtypes)
        logs += (of_subtypes + of_classes[:, None]).ravel()
        posterior = normalized(logs).reshape(posterior.shape)
        if len(bounds) > 20 and bounds[-1] - bounds[-2] < _TOLERANCE * weights.sum():
            break
    return attrs.evolve(Fusion.of_items(votes, posterior.sum(axis=2)), bounds=(tuple(bounds),))
