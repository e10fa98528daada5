"""A restricted Boltzmann machine: q(v) ∝ Σ_h exp(a·v + b·h + h·W v).

It is a mixture of independent bits, with a component for each state of the hidden units. Those
are few enough to sum over, so its gradient and its samples are exact and need no Markov chain.
"""

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.optimize import minimize
from scipy.special import expit

from qmlbench.backends.outcomes import bits_of
from qmlbench.models.base import Run, Workload
from qmlbench.models.generative.base import ClassicalGenerator, Mixture, softmax


class Rbm(ClassicalGenerator):
    """A restricted Boltzmann machine, trained on its exact likelihood by L-BFGS."""

    hidden: int = Field(4, ge=1, le=16)
    """The number of hidden units."""
    penalty: PositiveFloat = 0.03
    """The L2 penalty on the weights, beside the summed log loss."""
    steps: int = Field(150, ge=1, le=10**6)
    """The most iterations."""

    space = {"hidden": [2, 4, 6, 8], "penalty": [0.003, 0.01, 0.03, 0.1, 0.3, 1]}

    def workload(self, run: Run, predictions: int) -> Workload:
        return Workload(seconds=self.steps * (1.5e-4 + 3e-8 * run.features * 2**self.hidden))

    def learn(self, bits: np.ndarray, rng: np.random.Generator) -> Mixture:
        rows, counts = np.unique(bits, axis=0, return_counts=True)
        visible, hidden = _spins(rows), _spins(bits_of(np.arange(2**self.hidden), self.hidden))
        shape = hidden.shape[1], visible.shape[1]
        found = minimize(
            _loss_and_gradient,
            rng.normal(0, 0.5, shape).ravel(),
            (visible, counts / len(bits), hidden, self.penalty / len(bits)),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": self.steps, "ftol": 1e-6},
        )
        logits, means = _summed_out(hidden, found.x.reshape(shape))
        return Mixture(softmax(logits)[0], means[:, 1:] + 0.5)


def _spins(bits: np.ndarray) -> np.ndarray:
    """Units as ±1/2, which conditions the fit, after a column of ones that carries the biases."""
    return np.hstack([np.ones((len(bits), 1)), bits - 0.5])


def _summed_out(layer: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each state of one layer, its log weight and the means of the other layer's `_spins`."""
    fields = layer @ weights
    means = expit(fields) - 0.5
    means[:, 0] = 1
    sizes = np.abs(fields[:, 1:])
    return fields[:, 0] + (sizes / 2 + np.log1p(np.exp(-sizes))).sum(axis=1), means


def _loss_and_gradient(
    flat: np.ndarray, visible: np.ndarray, shares: np.ndarray, hidden: np.ndarray, penalty: float
) -> tuple[float, np.ndarray]:
    weights = flat.reshape(hidden.shape[1], visible.shape[1])
    seen, hidden_means = _summed_out(visible, weights.T)
    logits, visible_means = _summed_out(hidden, weights)
    chances, log_total = softmax(logits)
    gradient = (hidden.T * chances) @ visible_means - (hidden_means.T * shares) @ visible
    return log_total - shares @ seen + penalty * flat @ flat / 2, gradient.ravel() + penalty * flat
