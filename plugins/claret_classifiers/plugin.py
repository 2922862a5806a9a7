"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, hookimpl

CLARET_API = 1

_CLASSIFIERS = [
    ("linear-svm", "linear_svm:LinearSvm", "Support vector machine with a linear kernel"),
    ("rbf-svm", "rbf_svm:RbfSvm", "Support vector machine with a Gaussian kernel (LIBSVM)"),
    ("forest", "forest:Forest", "Random forest"),
    ("ridge", "regression:Ridge", "Ridge regression"),
    ("pcr", "regression:Pcr", "Principal components regression"),
    ("knn", "knn:Knn", "k nearest neighbors"),
    ("naive-bayes", "naive_bayes:NaiveBayes", "Gaussian naive Bayes"),
    ("logistic-regression", "sklearn_presets:LogisticRegression", "From scikit-learn"),
    ("lda", "sklearn_presets:Lda", "Linear discriminant analysis, from scikit-learn"),
    ("gradient-boosting", "sklearn_presets:GradientBoosting", "From scikit-learn"),
    ("mlp", "sklearn_presets:Mlp", "Multilayer perceptron, from scikit-learn"),
    ("sklearn", "sklearn_adapter:SklearnEstimator", "Any scikit-learn estimator, from Python"),
]
_SUITES = [
    ("default", "For tables: all seven built-in classifiers"),
    ("thesis", "For tables: the four classifiers and grids of Kaster (2011), table 2.1"),
]


@hookimpl
def claret_components() -> list[Entry]:
    package = "claret_classifiers"
    return [
        *(Entry("classifier", name, f"{package}.{at}", about) for name, at, about in _CLASSIFIERS),
        *(Entry("suite", name, f"{package}:suites/{name}.toml", about) for name, about in _SUITES),
    ]
