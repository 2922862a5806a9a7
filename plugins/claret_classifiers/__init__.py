"""The built-in classifiers, and the adapter for scikit-learn's."""
