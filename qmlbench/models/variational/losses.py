"""Losses: (rows, outputs) scores and targets -> the summed loss, and its slope in each score.

A class's target is +1 in its own column and −1 elsewhere. Two classes may share one column.
"""

from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]


def squared(scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    errors = scores - targets
    return float(np.vdot(errors, errors)), errors + errors


def linear(scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """(1 − y f)/2: the chance that one shot of a Pauli observable gives the wrong label."""
    return (scores.size - float(np.vdot(scores, targets))) / 2, targets * -0.5


def hinge(scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    shortfall = np.maximum(1 - scores * targets, 0)
    return float(shortfall.sum()), -targets * (shortfall > 0)


def cross_entropy(scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The scores are logits: of the second class if there is one column, else of each class."""
    if scores.shape[1] == 1:
        surprise = np.logaddexp(0.0, -scores * targets)
        return float(surprise.sum()), targets * np.expm1(-surprise)
    logs, right = log_softmax(scores), targets > 0
    return -float(np.vdot(logs, right)), np.exp(logs) - right


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


LOSSES: dict[str, Loss] = {
    "cross_entropy": cross_entropy,
    "squared": squared,
    "linear": linear,
    "hinge": hinge,
}
