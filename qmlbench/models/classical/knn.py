from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from qmlbench.models.base import Model, Run


class NearestNeighbours(Model):
    """A vote, or a mean, over the nearest training rows."""

    neighbours: PositiveInt = 5
    """How many rows vote. All do where there are fewer."""
    weights: Literal["uniform", "distance"] = "uniform"
    """Whether nearer rows count for more."""

    space = {"neighbours": [1, 2, 3, 5, 7, 11, 17, 25], "weights": ["uniform", "distance"]}

    def estimator(self, run: Run) -> Any:
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

        kind = KNeighborsClassifier if run.classes else KNeighborsRegressor
        return kind(min(self.neighbours, run.train_size), weights=self.weights)

    def fit(self, run: Run, X: np.ndarray, y: np.ndarray, measured: np.ndarray | None) -> Any:
        return self.estimator(replace(run, train_size=len(X))).fit(X, y)
