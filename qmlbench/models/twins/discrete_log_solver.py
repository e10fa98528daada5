"""The classical attack on the discrete-logarithm task: take logarithms, then fit an interval."""

from math import isqrt

import numpy as np

from qmlbench.circuits.encodings.discrete_log import group_elements
from qmlbench.core.errors import InputError
from qmlbench.models.base import Model, Prediction, Run, Scaling, Workload, per_class


class DiscreteLogSolver(Model):
    """Baby-step giant-step, in about √p steps a row, then the half circle that errs least."""

    tasks = frozenset({"classification"})

    scaling: Scaling = "none"
    """The features are integers, and must stay so."""

    def workload(self, run: Run, predictions: int) -> Workload:
        if not {"p", "g"} <= run.facts.keys():
            raise InputError(
                "discrete_log_solver needs a discrete_log dataset. "
                "List those under the model's `datasets`."
            )
        return Workload(seconds=0.001)

    def fit(self, run: Run, X: np.ndarray, y: np.ndarray, measured: np.ndarray | None) -> float:
        return best_start(_logarithms(run, X), y, run.facts["p"] - 1)

    def predict(self, run: Run, fitted: float, X: np.ndarray) -> Prediction:
        turns = (_logarithms(run, X) - fitted) / (run.facts["p"] - 1)
        scores = per_class(np.sin(2 * np.pi * turns), np.arange(2), run.classes)
        return Prediction(scores.argmax(axis=1), scores)


def _logarithms(run: Run, X: np.ndarray) -> np.ndarray:
    return discrete_logs(group_elements(X, run.facts["p"]), run.facts["g"], run.facts["p"])


def discrete_logs(x: np.ndarray, g: int, p: int) -> np.ndarray:
    """The k from 0 to p - 2 with gᵏ = x (mod p), for each x."""
    stride = isqrt(p - 2) + 1
    babies = np.array([pow(g, j, p) for j in range(stride)])
    order, giant = np.argsort(babies), pow(g, -stride, p)
    table, logs = babies[order], np.zeros(len(x), np.int64)
    for step in range(stride):
        nearest = table.searchsorted(x) % stride
        met = table[nearest] == x
        logs[met] = step * stride + order[nearest[met]]
        x = x * giant % p
    return logs % (p - 1)


def best_start(logs: np.ndarray, y: np.ndarray, period: int) -> float:
    """Where the half circle of class 1 begins: the middle of the widest gap with fewest errors."""
    # Moving class 0 half a turn makes it one question: which half circle holds the most points?
    points = np.sort((logs + (y == 0) * (period // 2)) % period)
    edges = np.unique([points, (points + period // 2) % period])
    widths = np.diff(edges, append=edges[0] + period)
    starts = (edges + (widths - 1) // 2 + 0.5) % period  # halves, so that no row lies on a border
    twice = np.concatenate([points, points + period])
    held = twice.searchsorted(starts + period // 2) - twice.searchsorted(starts)
    return float(starts[np.lexsort([widths, held])[-1]])
