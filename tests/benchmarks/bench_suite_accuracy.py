"""Each classifier's AUC on the real tables, beside scikit-learn's on the same folds and grids."""

import sys

import numpy as np

import claret
from claret.runtime import current
from tests.benchmarks.harness import real_data
from tests.benchmarks.sklearn_peer import WITH_A_PEER, held_out_auc, real_tables

suite = claret.TrainTestSuite(WITH_A_PEER, repeats=1, weighting="rows")
for table, (features, labels, patients) in real_tables(real_data()).items():
    if table in (sys.argv[1:] or [table]):
        task = suite.run(claret.from_arrays(features, labels, patients)).task()
        for contender in suite.classifiers:
            result = task.classifiers[contender.name]
            folds = [result.predictions.folds == fold for fold in range(suite.folds)]
            rows = contender, features, labels, patients
            peer = np.mean([held_out_auc(*rows, held_out, current().workers) for held_out in folds])
            by_fold = np.mean([fold.values["auc"] for fold in result.stats.folds])
            print(
                f"{table}, {contender.name}: pooled {result.stats.estimates['auc'].value:.3f}, "
                f"mean of folds {by_fold:.3f}; scikit-learn's mean of folds {peer:.3f}",
                flush=True,
            )
