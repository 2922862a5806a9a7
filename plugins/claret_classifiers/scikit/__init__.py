"""Estimators of scikit-learn as classifiers."""
