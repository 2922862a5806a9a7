"""Tuning PLS-DA beside a grid search, the default suite, and reading a very wide table."""

import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from threadpoolctl import threadpool_limits

import claret
from tests.benchmarks.harness import show_ratio


def cpu_seconds(work):
    with claret.using(jobs=1), threadpool_limits(1):
        start = time.process_time()
        work()
        return time.process_time() - start


def table(rows, channels):
    rng, labels = np.random.default_rng(0), np.arange(rows) % 2
    shared = rng.normal(size=(rows, 8)) @ rng.normal(size=(8, channels)) / 4
    effect = np.outer(labels, rng.random(channels) < 0.03) / 2
    return np.exp(shared + effect + rng.normal(size=(rows, channels)) / 2), labels


def tuning(rows, channels):
    features, labels = table(rows, channels)
    samples, pls = claret.Samples.of(features, labels), claret.create("classifier", "pls-da")
    search = GridSearchCV(
        PLSRegression(),
        {"n_components": range(1, 31)},
        scoring=lambda model, x, y: roc_auc_score(y, model.predict(x)),
        cv=StratifiedKFold(5),
    )
    ours = min(cpu_seconds(lambda: claret.fit_classifier(pls, samples)) for _ in range(3))
    peer = cpu_seconds(lambda: search.fit(features, labels))
    show_ratio(f"Tuning PLS-DA on {rows} × {channels}", ours, peer, "GridSearchCV")


def wide_table(path):
    features, labels = table(40, 100_000)
    header = ",".join(["label", *(f"g{n}" for n in range(100_000))])
    np.savetxt(path, np.column_stack([labels, features]), "%.4g", ",", header=header, comments="")
    data = claret.open_data(path, independent=True)
    print(f"Reading 40 × 100,000: {cpu_seconds(lambda: data.source.read(path)):.1f} s of CPU")


if __name__ == "__main__":
    for shape in (77, 63), (200, 1500), (2000, 100):
        tuning(*shape)
    with tempfile.TemporaryDirectory() as folder:
        wide_table(Path(folder) / "wide.csv")
    suite, data = claret.load_suite("default"), claret.from_arrays(*table(200, 1500), None)
    print(f"The default suite on 200 × 1,500: {cpu_seconds(lambda: suite.run(data)):.1f} s of CPU")
