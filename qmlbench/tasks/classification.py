"""Classification: the share of wrong labels, and the errors that are not the same as it."""

from typing import Any

import numpy as np

from qmlbench.models.base import Fold, Prediction
from qmlbench.tasks.base import Score, Task, deal, first_of_each

CALIBRATION_BINS = 10


class Classification(Task):
    def score(self, prediction: Prediction, y: np.ndarray) -> Score:
        wrong = (prediction.values != y).astype(float)
        by_class = class_errors(wrong, y, len(self.data.classes))
        metrics: dict[str, Any] = {
            "thresholded_error": wrong.mean(),
            "balanced_error": np.nanmean(by_class),
            "class_errors": by_class,
        }
        losses = wrong
        if prediction.single_shot is not None:
            missed = 1 - prediction.single_shot[np.arange(len(y)), y]
            metrics["single_shot_error"] = missed.mean()
            if self.match_on == "single_shot":
                losses = missed
        if prediction.probabilities is not None:
            metrics["brier"] = brier_score(prediction.probabilities, y)
            metrics["calibration_error"] = calibration_error(prediction.probabilities, y)
        return Score(float(losses.mean()), losses, metrics)

    def guess(self, y_train: np.ndarray, rows: int) -> Prediction:
        shares = np.bincount(y_train, minlength=len(self.data.classes)) / len(y_train)
        chances = np.tile(shares, (rows, 1))
        return Prediction(chances.argmax(axis=1), chances, chances)

    def folds(self, y: np.ndarray, groups: np.ndarray, count: int) -> list[Fold]:
        """Stratified. A class's only row is never held out, so every fold trains on every class."""
        first = first_of_each(groups)
        by_class = first[np.argsort(y[first], kind="stable")]
        return deal(groups[by_class[np.bincount(y[first])[y[by_class]] > 1]], groups, count)


def class_errors(wrong: np.ndarray, y: np.ndarray, classes: int) -> np.ndarray:
    """(classes,) mean of `wrong` within each class; NaN for a class with no row."""
    rows = np.bincount(y, minlength=classes)
    return np.bincount(y, wrong, classes) / np.where(rows, rows, np.nan)


def brier_score(probabilities: np.ndarray, y: np.ndarray) -> float:
    """Summed over classes, and halved for two so that it lies in [0, 1], as in scikit-learn."""
    classes = probabilities.shape[1]
    total = ((probabilities - np.eye(classes)[y]) ** 2).sum(axis=1).mean()
    return float(total / 2 if classes == 2 else total)


def calibration_error(probabilities: np.ndarray, y: np.ndarray) -> float:
    """Mean gap between confidence in the top class and its accuracy, over equal-width bins."""
    confidence = probabilities.max(axis=1)
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    gaps = np.bincount(bins, confidence - (probabilities.argmax(axis=1) == y))
    return float(np.abs(gaps).sum() / len(y))
