"""Classical baselines: scikit-learn estimators, each with its search space.

Each imports scikit-learn only when it builds its estimator, so that planning starts quickly.
"""
