"""scikit-learn's nested grid search on the same folds, grids and trees."""

import warnings

import numpy as np
from sklearn import decomposition, ensemble, linear_model, naive_bayes, neighbors, svm
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from claret.suite.data.folds import inner_splits

WITH_A_PEER = ["linear-svm", "rbf-svm", "forest", "ridge", "pcr", "knn", "naive-bayes"]


def estimator(name, channels):
    """The peer of a classifier, and how CLARET's parameters translate into its own."""
    scaled = [("scale", StandardScaler())]
    pca = [*scaled, ("pca", decomposition.PCA())]
    before, model, names = {
        "linear-svm": (scaled, svm.LinearSVC(), {"C": "model__C"}),
        "rbf-svm": (scaled, svm.SVC(), {"C": "model__C", "gamma": "model__gamma"}),
        "forest": ([], ensemble.RandomForestClassifier(100), {"mtry": "model__max_features"}),
        "ridge": (scaled, linear_model.RidgeClassifier(), {"penalty": "model__alpha"}),
        "pcr": (pca, linear_model.RidgeClassifier(0), {"components": "pca__n_components"}),
        "knn": (scaled, neighbors.KNeighborsClassifier(), {"k": "model__n_neighbors"}),
        "naive-bayes": ([], naive_bayes.GaussianNB(), {}),
    }[name]

    def translate(values):
        return {names[k]: [v / channels if k == "gamma" else v] for k, v in values.items()}

    return Pipeline([*before, ("model", model)]), translate


def mean_auc(model, features, labels):
    method = getattr(model, "decision_function", None) or model.predict_proba
    scores = method(features)
    if scores.ndim == 1:
        return roc_auc_score(labels, scores)
    return np.mean([roc_auc_score(labels == k, scores[:, k]) for k in np.unique(labels)])


def held_out_auc(contender, features, labels, patients, held_out, jobs):
    """Tune, refit and test on one outer fold."""
    x, y, groups = features[~held_out], labels[~held_out], patients[~held_out]
    pipeline, translate = estimator(contender.name, x.shape[1])
    grid = [translate(values) for values in contender.parameters.combinations(*x.shape)]
    splits = inner_splits(y, groups, 5, np.random.default_rng([0, len(y)]))
    folds = [(split.train, split.test) for split in splits]
    search = GridSearchCV(pipeline, grid, scoring=mean_auc, cv=folds, n_jobs=jobs)
    with warnings.catch_warnings(action="ignore"):
        return mean_auc(search.fit(x, y), features[held_out], labels[held_out])


def real_tables(folder):
    """By name: features, class numbers and patients."""
    import pandas as pd

    phoneme = pd.read_csv(folder / "tables/phoneme.csv.gz")
    serum = pd.read_csv(folder / "tables/colorectal_cancer_nmr.csv")
    parts = {
        "phoneme": (phoneme.iloc[:, 2:], phoneme.label, phoneme.speaker),
        "colorectal": (serum.iloc[:, 1:-1], serum.classification.str.strip(), serum.index),
    }
    return {
        name: (x.to_numpy(float), *(np.unique(v, return_inverse=True)[1] for v in (y, groups)))
        for name, (x, y, groups) in parts.items()
    }
