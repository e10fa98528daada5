"""Classical baselines: scikit-learn estimators, each with its search space."""
