"""STAPLE (Warfield et al. 2004), which for many classes is the model of Dawid and Skene (1979).

true class t ~ Categorical(p),    rater r's vote ~ Categorical(confusion[r, t])
"""

from typing import Literal

import attrs
import numpy as np
from scipy import sparse
from scipy.special import entr

from claret import Array, InputError, parameter
from claret.runtime import check_abort
from claret_fusion.fuser import Fuser
from claret_fusion.fusion import Fusion
from claret_fusion.methods.factors import Dirichlet, normalized
from claret_fusion.votes import Votes

_TOLERANCE = 1e-7
_TINY = 1e-300
_MOST_CELLS = 50_000_000


@attrs.frozen(eq=False)
class Ballots:
    """Votes as a sparse matrix of items by (rater, given class): each step is one product."""

    matrix: sparse.coo_array
    classes: int

    @classmethod
    def of(cls, votes: Votes) -> "Ballots":
        raters, classes = len(votes.raters), len(votes.classes)
        if raters * classes**2 > _MOST_CELLS:
            raise InputError(
                f"{raters} raters with {classes} labels are too many. Use --method vote"
            )
        cells = (votes.item, votes.rater * classes + votes.label)
        shape = (len(votes.items), raters * classes)
        return cls(sparse.coo_array((np.ones(len(votes.item)), cells), shape), classes)

    def counts(self, mass: Array) -> Array:
        """(raters, true, given) from each item's `mass` in each true class."""
        counts = self.matrix.T @ mass
        return np.asarray(counts.reshape(-1, self.classes, self.classes).swapaxes(1, 2))

    def log_likelihood(self, log_confusion: Array) -> Array:
        """(items, true class)."""
        logs = self.matrix @ log_confusion.swapaxes(1, 2).reshape(-1, self.classes)
        return np.asarray(logs).reshape(-1, self.classes)


def confusion_posterior(counts: Array, right: float, wrong: float) -> Dirichlet:
    """From (raters, true, given), with the prior's wrong votes shared among the other classes."""
    classes = counts.shape[-1]
    return Dirichlet(np.where(np.eye(classes), right, wrong / max(classes - 1, 1)), counts)


@attrs.frozen
class BetaPriors(Fuser):
    """The prior on every rater's sensitivity and specificity: Beta(right, wrong)."""

    right: float = parameter(
        10.0, "Right votes that each rater is credited with per class", above=0
    )
    wrong: float = parameter(2.0, "Wrong votes, shared among the other classes", above=0)

    def confusion(self, counts: Array) -> Dirichlet:
        return confusion_posterior(counts, self.right, self.wrong)


@attrs.frozen
class Staple(BetaPriors):
    """With ``inference="em"`` and ``class_prior="fixed"``, this is ITK's filter."""

    inference: Literal["variational", "em"] = parameter("variational", "EM uses no Beta priors")
    class_prior: Literal["learned", "fixed"] = parameter("learned", "Fixed: the share of the votes")
    iterations: int = parameter(5000, "At most this many", minimum=1)

    def fuse_votes(self, votes: Votes) -> Fusion:
        ballots, weights = Ballots.of(votes), votes.weights
        posterior, previous, bounds = votes.shares(), np.array(np.inf), []
        vote_shares = np.bincount(votes.label, weights[votes.item], len(votes.classes))
        log_prior = np.log(_proportions(vote_shares))
        comparable = np.bincount(votes.item, minlength=1).max() > 1  # a lone vote has to stand
        for _ in range(self.iterations):
            check_abort()
            counts, sizes = ballots.counts(posterior * weights[:, None]), weights @ posterior
            if self.inference == "em":
                confusion = _proportions(counts)
                log_confusion = np.log(confusion)
                if self.class_prior == "learned":
                    log_prior = np.log(_proportions(sizes))
            else:
                raters, classes = self.confusion(counts), Dirichlet(np.full(len(sizes), 2.0), sizes)
                confusion, log_confusion = raters.mean, raters.expected_log
                if self.class_prior == "learned":
                    log_prior, of_classes = classes.expected_log, classes.bound()
                else:
                    of_classes = sizes @ log_prior
                bounds.append(
                    float(raters.bound() + of_classes + np.sum(weights @ entr(posterior)))
                )
            if not comparable:
                break
            posterior = normalized(log_prior + ballots.log_likelihood(log_confusion))
            if np.abs(confusion - previous).max() <= _TOLERANCE:
                break
            previous = confusion
        fusion = Fusion.of_items(votes, posterior)
        return attrs.evolve(fusion, confusion=confusion, bounds=(tuple(bounds),) if bounds else ())


@attrs.frozen
class DawidSkene(Staple):
    """Maximum likelihood by EM, as published."""

    inference: Literal["variational", "em"] = parameter("em", "EM uses no Beta priors")


def _proportions(counts: Array) -> Array:
    """Along the last axis; never quite 0, and equal where nothing was counted."""
    return np.asarray((counts + _TINY) / (counts + _TINY).sum(axis=-1, keepdims=True))
