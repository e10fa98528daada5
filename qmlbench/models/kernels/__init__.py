"""Quantum kernels, the machines that they feed, and their model kinds.

Only `estimators` and the SVM in `machine` import scikit-learn, so measuring starts quickly.
"""
