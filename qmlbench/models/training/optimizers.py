"""Update rules. Each takes a descent, the first weights and the settings, and gives the last."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from qmlbench.core.jit import compiled
from qmlbench.core.ledger import unmetered
from qmlbench.models.training.settings import Training

if TYPE_CHECKING:
    from qmlbench.models.training.loop import Descent


def adam(descent: Descent, weights: np.ndarray, settings: Training) -> np.ndarray:
    """Kingma and Ba (2015), with their default decay rates."""
    moments, rate = np.zeros((2, len(weights))), settings.learning_rate
    while descent.running:
        _, gradient = descent.evaluate(weights)
        _adam_step(weights, gradient, moments, rate, descent.step)
    return weights


def spsa(descent: Descent, weights: np.ndarray, settings: Training) -> np.ndarray:
    """Plain descent with Spall's (1998) falling gains, the first of which is the learning rate."""
    delay = 1 + settings.steps / 10
    while descent.running:
        gain = settings.learning_rate * (delay / (delay + descent.step)) ** 0.602
        weights = weights - gain * descent.evaluate(weights)[1]
    return weights


def lbfgs(descent: Descent, weights: np.ndarray, settings: Training) -> np.ndarray:
    """SciPy's L-BFGS. Each point that its line search tries counts as a step."""
    with unmetered():
        from scipy.optimize import minimize

    lowest, best = math.inf, weights

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal lowest, best
        if not descent.running:  # SciPy's own limit can be overrun within a line search
            raise StopIteration
        loss, gradient = descent.evaluate(point)
        if loss < lowest:
            lowest, best = loss, point.copy()
        return loss, gradient

    limits = {"maxiter": settings.steps + 1, "maxfun": settings.steps + 1}
    with suppress(StopIteration):
        minimize(evaluate, weights, jac=True, method="L-BFGS-B", options=limits)
        descent.converged = True
    return best


OPTIMIZERS = {"adam": adam, "spsa": spsa, "lbfgs": lbfgs}


@compiled("void(f8[::1], f8[:], f8[:, ::1], f8, i8)")
def _adam_step(
    weights: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float, step: int
) -> None:
    mean, square = moments[0], moments[1]
    stride, unbias = rate / (1 - 0.9**step), 1 / (1 - 0.999**step)
    for i in range(len(weights)):
        mean[i] = 0.9 * mean[i] + 0.1 * gradient[i]
        square[i] = 0.999 * square[i] + 0.001 * gradient[i] ** 2
        weights[i] -= stride * mean[i] / (math.sqrt(square[i] * unbias) + 1e-8)
