"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, hookimpl

CLARET_API = 1

_CLASSIFIERS = [
    ("linear-svm", "svm.linear:LinearSvm", "Support vector machine with a linear kernel"),
    ("rbf-svm", "svm.rbf:RbfSvm", "Support vector machine with a Gaussian kernel (LIBSVM)"),
    ("forest", "forest.classifier:Forest", "Random forest"),
    ("ridge", "regression:Ridge", "Ridge regression"),
    ("pcr", "regression:Pcr", "Principal components regression"),
    ("knn", "knn:Knn", "k nearest neighbors"),
    ("naive-bayes", "naive_bayes:NaiveBayes", "Gaussian naive Bayes"),
    ("logistic-regression", "scikit.presets:LogisticRegression", "From scikit-learn"),
    ("lda", "scikit.presets:Lda", "Linear discriminant analysis, from scikit-learn"),
    ("gradient-boosting", "scikit.presets:GradientBoosting", "From scikit-learn"),
    ("mlp", "scikit.presets:Mlp", "Multilayer perceptron, from scikit-learn"),
    ("sklearn", "scikit.adapter:SklearnEstimator", "Any scikit-learn estimator, from Python"),
]
_SUITES = [
    ("default", "For tables: imputation, a log of skewed features, and ten classifiers"),
    ("thesis", "For tables: the four classifiers and grids of Kaster (2011), table 2.1"),
]


@hookimpl
def claret_components() -> list[Entry]:
    package = "claret_classifiers"
    return [
        *(Entry("classifier", name, f"{package}.{at}", about) for name, at, about in _CLASSIFIERS),
        *(Entry("suite", name, f"{package}:suites/{name}.toml", about) for name, about in _SUITES),
    ]


@hookimpl
def claret_stored_classes() -> dict[str, str]:
    return {
        "Neighbors": "claret_classifiers.knn:Neighbors",
        "LinearModel": "claret_classifiers.linear:LinearModel",
        "Gaussians": "claret_classifiers.naive_bayes:Gaussians",
        "FittedEstimator": "claret_classifiers.scikit.storage:FittedEstimator",
        "Machines": "claret_classifiers.svm.rbf:Machines",
        "RbfModel": "claret_classifiers.svm.rbf:RbfModel",
    }
