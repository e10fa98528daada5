"""Regression: mean squared error over the variance of the labels scored, which is 1 − R²."""

import numpy as np

from qmlbench.models.base import Prediction
from qmlbench.tasks.base import Score, Task


class Regression(Task):
    def score(self, prediction: Prediction, y: np.ndarray) -> Score:
        losses = (prediction.values - y) ** 2 / (y.var() or 1.0)
        return Score(float(losses.mean()), losses)

    def guess(self, y_train: np.ndarray, rows: int) -> Prediction:
        return Prediction(np.full(rows, y_train.mean()))
