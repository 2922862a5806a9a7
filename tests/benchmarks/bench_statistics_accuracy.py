"""False positives of the pair tests, and coverage of the AUC interval, in 24-patient studies.

Two ridge classifiers see two halves of the channels. The halves have the same distribution and
errors of their own, so neither classifier is better and every rejection is a false positive.
"""

import sys

import attrs
import numpy as np
import pandas as pd
from scipy import stats

import claret
from claret.runtime import parallel_map
from claret.stats import roc

HALF = 8


@attrs.frozen
class Half(claret.Preprocessor):
    side: int = 0

    def transform(self, block):
        return block.with_values(block.values[:, self.side * HALF : (self.side + 1) * HALF])


def cohort(world, patients, rng, first=0):
    """Patients differ in size, prevalence, offset and how clearly their tumor shows."""
    effect, whole_patients = world
    who = np.repeat(np.arange(patients), rng.integers(8, 50, patients))
    ill = rng.permutation(patients) < patients * 0.42
    labels = rng.random(len(who)) < (ill if whole_patients else rng.beta(1.2, 2.5, patients))[who]
    strength = np.repeat(rng.lognormal(0, 0.35, (patients, 2)), HALF, axis=1)[who]
    signal = effect * labels[:, None] * strength * np.tile(np.linspace(0, 1, HALF), 2)
    noise = rng.normal(size=signal.shape) + 0.7 * rng.normal(size=(patients, 2 * HALF))[who]
    return signal + noise, labels, who + first


def one_study(separate, _, rng):
    world = rng.uniform(0.3, 1.6), rng.random() < 0.3
    halves = [claret.Contender("ridge", {"penalty": [10]}, str(n), [Half(n)]) for n in (0, 1)]
    data = [claret.from_arrays(*cohort(world, 24, rng, first)) for first in (0, 24)[: 1 + separate]]
    task = (study := claret.TrainTestSuite(halves, positive="True").run(*data)).task()
    a, b = (result.predictions for result in task.classifiers.values())
    features, labels, _ = cohort(world, 600, rng)
    truth = roc.auc(study.pipeline(None, "0").trained.scores(features[:, :HALF])[:, 1], labels)

    auc = task.classifiers["0"].stats.estimates["auc"]
    margin = 1.96 * roc.bandos_variance(a.scores[:, 1], a.labels == 1) ** 0.5
    found = {f"rejects, default: {pair.test}": pair.p_adjusted < 0.05 for pair in task.pairs.pairs}
    rows = [attrs.evolve(each, patients=np.arange(len(a.labels))) for each in (a, b)]
    metric = claret.create("statistic", "auc")
    found["rejects, naive: plain McNemar"] = (
        claret.create("pair-test", "mcnemar").compare(*rows, metric, rng).p < 0.05
    )
    if not separate and not world[1]:
        by_fold = [[metric.compute(fold) for fold in each.by_fold()] for each in (a, b)]
        found["rejects, naive: t test over folds"] = (
            stats.ttest_rel(*np.array(by_fold, float)).pvalue < 0.05
        )
    if not separate:
        kind = "whole patients" if world[1] else "voxels"
        covers = auc.interval[0] <= truth <= auc.interval[1]
        found["covers, default"] = found[f"covers, default, labels of {kind}"] = covers
        found["covers, naive: Bandos"] = abs(auc.value - truth) <= margin
    return found


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    for design, separate in (("Cross-validation", False), ("A test set of 24 more patients", True)):
        results = parallel_map(one_study, dict.fromkeys(range(-count, 0), separate), None)
        shares = pd.DataFrame(results.values(), dtype=float).agg(["mean", "count"]).T.sort_index()
        print(design, shares.round(3).to_string(), sep="\n", flush=True)
