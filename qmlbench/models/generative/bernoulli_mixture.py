"""A mixture of independent bits, fitted by expectation–maximisation."""

import numpy as np
from pydantic import Field, PositiveFloat

from qmlbench.models.base import Run, Workload
from qmlbench.models.generative.base import ClassicalGenerator, Mixture, softmax

_MOST_STEPS, _TOLERANCE = 200, 1e-4  # the last in nats a row


class BernoulliMixture(ClassicalGenerator):
    """A mixture of components whose bits are independent."""

    components: int = Field(4, ge=1, le=1024)
    """How many components there are."""
    smoothing: PositiveFloat = 1.0
    """How many rows' worth of uniformly random bits each component starts with."""
    restarts: int = Field(3, ge=1, le=1000)
    """Random starts. The likeliest end is kept."""

    space = {"components": [2, 3, 4, 6, 8, 16, 32], "smoothing": [0.03, 0.3, 1, 3]}

    def workload(self, run: Run, predictions: int) -> Workload:
        return Workload(seconds=self.restarts * (0.002 + 1e-6 * run.train_size * self.components))

    def learn(self, bits: np.ndarray, rng: np.random.Generator) -> Mixture:
        rows, counts = np.unique(bits, axis=0, return_counts=True)
        shares = counts / len(bits)
        # Each component starts near a distinct training row, for as long as those last.
        picks = (
            np.resize(np.argsort(rng.exponential(1 / shares)), self.components)
            for _ in range(self.restarts)
        )
        starts = (0.5 * rows[pick] + rng.uniform(0.2, 0.3, rows[pick].shape) for pick in picks)
        ends = [self._climb(rows.astype(float), counts, means) for means in starts]
        return max(ends, key=lambda end: end[0])[1]

    def _climb(
        self, rows: np.ndarray, counts: np.ndarray, means: np.ndarray
    ) -> tuple[float, Mixture]:
        """The mean log-likelihood at which EM settles, and the mixture."""
        weights, likelihood = np.full(len(means), 1 / len(means)), -np.inf
        for _ in range(_MOST_STEPS):
            ones, zeros = np.log(means), np.log1p(-means)
            owners, logs = softmax(rows @ (ones - zeros).T + zeros.sum(axis=1) + np.log(weights))
            before, likelihood = likelihood, counts @ logs / counts.sum()
            if abs(likelihood - before) < _TOLERANCE:
                break
            owners *= counts[:, None]
            sizes = owners.sum(axis=0)
            means = (owners.T @ rows + self.smoothing / 2) / (sizes[:, None] + self.smoothing)
            weights = sizes / counts.sum() + 1e-12
        return likelihood, Mixture(weights, means)
