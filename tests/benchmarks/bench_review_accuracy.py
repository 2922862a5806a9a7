"""On null data: the permutation p, and how often features are said to add to a covariate."""

import numpy as np
import pandas as pd
from scipy import stats

import claret

STUDIES, PERMUTATIONS = 100, 4
SUITE = claret.TrainTestSuite(
    [claret.Contender("ridge", {"penalty": [1]}), "naive-bayes"], folds=3, inner_folds=2, repeats=1
)


def table(rng, patients, labels_vary):
    """Patients have uneven numbers of rows, and an offset for each of their classes."""
    owner = np.repeat(np.arange(patients), np.ceil(rng.lognormal(1, 1, patients)).astype(int))
    labels = (rng.random(len(owner)) < 0.3).astype(int) if labels_vary else owner % 2
    features = rng.normal(size=(patients, 2, 4))[owner, labels] + rng.normal(size=(len(owner), 4))
    return pd.DataFrame(features).add_prefix("m").assign(label=labels, patient=owner)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for labels_vary in (False, True):
        suite = SUITE.replace(permutations=PERMUTATIONS)
        studies = (suite.run(table(rng, 24, labels_vary), jobs=1) for _ in range(STUDIES))
        ranks = [round(study.task().permutation_test.p * (PERMUTATIONS + 1)) for study in studies]
        counts = np.bincount(ranks, minlength=PERMUTATIONS + 2)[1:]
        print(f"Labels vary: {labels_vary}. Ranks {counts}, χ² p {stats.chisquare(counts)[1]:.2f}")
    claims = 0
    for _ in range(STUDIES):
        rows = table(rng, 60, False).assign(m0=lambda t: rng.normal(size=len(t)))
        age = 1.5 * rows.label + rng.normal(size=60)[rows.patient]
        data = claret.open_data(rows.assign(age=age, m0=rows.m0 + 2 * age), covariate=("age",))
        claims += SUITE.run(data, jobs=1).task().covariates.adds
    print(f"Features that know only the age add to it in {claims} of {STUDIES} studies")
