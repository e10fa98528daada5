"""What generators share. X has no columns, y is (rows, bits), and a prediction is one sample."""

from typing import Any, Protocol

import numpy as np

from qmlbench.core.distributions import MOST_BITS, mixture
from qmlbench.core.ledger import unmetered
from qmlbench.core.seeds import derive_rng
from qmlbench.models.base import Model, Prediction, Run, Scaling


class Generator(Model):
    tasks = frozenset({"generative"})

    features: None = None
    scaling: Scaling = "none"


class Source(Protocol):
    """A fitted classical generator."""

    def sample(self, rng: np.random.Generator, rows: int) -> np.ndarray:
        """(rows, n) bits."""

    def distribution(self) -> np.ndarray:
        """(2**n,) probabilities."""


class ClassicalGenerator(Generator):
    def learn(self, bits: np.ndarray, rng: np.random.Generator) -> Source:
        raise NotImplementedError

    def fit(self, run: Run, X: np.ndarray, y: np.ndarray, measured: np.ndarray | None) -> Any:
        return self.learn(y, derive_rng(run.seed, "start"))

    def predict(self, run: Run, fitted: Source, X: np.ndarray) -> Prediction:
        samples = fitted.sample(derive_rng(run.seed, "samples", len(X)), len(X))
        with unmetered():  # it serves the score, and is no part of making samples
            exact = fitted.distribution() if run.features <= MOST_BITS else None
        return Prediction(samples.astype(np.uint8), distribution=exact)


class Mixture:
    """Component k is chosen with `weights[k]`; then bit i is 1 with chance `means[k, i]`."""

    def __init__(self, weights: np.ndarray, means: np.ndarray) -> None:
        self.weights, self.means = weights / weights.sum(), means

    def sample(self, rng: np.random.Generator, rows: int) -> np.ndarray:
        means = self.means[rng.choice(len(self.weights), rows, p=self.weights)]
        return rng.random(means.shape) < means

    def distribution(self) -> np.ndarray:
        return mixture(self.weights, self.means)


def softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities along the last axis, and the logarithm of what normalised them."""
    top = logits.max(axis=-1, keepdims=True)
    weights = np.exp(logits - top)
    total = weights.sum(axis=-1, keepdims=True)
    return weights / total, (top + np.log(total))[..., 0]
