import numpy as np
import pytest
from sklearn import metrics

from qmlbench.datasets import Data
from qmlbench.models.base import Prediction
from qmlbench.tasks import TASKS
from qmlbench.tasks.classification import calibration_error


def classification(classes, match_on="thresholded"):
    data = Data(np.empty((0, 0)), np.empty(0), classes=tuple("abcd"[:classes]))
    return TASKS["classification"](data, match_on)


@pytest.mark.parametrize("classes", [2, 4])
def test_classification_agrees_with_scikit_learn(classes):
    rng = np.random.default_rng(classes)
    y, chances = rng.integers(classes, size=200), rng.dirichlet(np.ones(classes), 200)
    labels = chances.argmax(axis=1)
    score = classification(classes).score(Prediction(labels, chances, chances), y)
    assert score.error == pytest.approx(metrics.zero_one_loss(y, labels))
    assert score.metrics["balanced_error"] == pytest.approx(
        1 - metrics.balanced_accuracy_score(y, labels)
    )
    assert score.metrics["class_errors"] == pytest.approx(
        1 - metrics.recall_score(y, labels, average=None)
    )
    assert score.metrics["brier"] == pytest.approx(metrics.brier_score_loss(y, chances))


def test_a_study_can_match_on_single_shot_error():
    f = np.cos(np.array([0, np.pi / 2, np.pi]) + np.pi / 3)
    chances = np.column_stack([1 - f, 1 + f]) / 2
    prediction, y = Prediction(chances.argmax(axis=1), single_shot=chances), np.array([1, 1, 0])
    assert classification(2).score(prediction, y).error == pytest.approx(1 / 3)
    matched = classification(2, "single_shot").score(prediction, y)
    assert matched.error == pytest.approx(0.477671, abs=1e-6)


def test_calibration_error_of_an_overconfident_model():
    chances = np.tile([0.05, 0.95], (10, 1))
    assert calibration_error(chances, np.array([1] * 7 + [0] * 3)) == pytest.approx(0.25)


def test_regression_error_is_one_minus_r_squared():
    y, predicted = np.random.default_rng(0).normal(size=(2, 50))
    score = TASKS["regression"](Data(np.empty((50, 0)), y)).score(Prediction(predicted), y)
    assert score.error == pytest.approx(1 - metrics.r2_score(y, predicted))


@pytest.mark.parametrize("seed", range(10))
def test_folds_keep_duplicates_together_and_train_on_every_class(seed):
    groups = np.random.default_rng(seed).integers(12, size=20)
    y = np.minimum(groups, 2)
    folds = classification(3).folds(y, groups, 3)
    assert len(folds) == 3
    for kept, held in folds:
        assert not set(groups[kept]) & set(groups[held])
        assert set(y[kept]) == set(y)
