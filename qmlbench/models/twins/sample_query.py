"""The amplitude kernel without a quantum computer, in the access model of Tang 2019."""

import numpy as np

from qmlbench.circuits.encodings.amplitude import Amplitude
from qmlbench.core.seeds import draw_ids, row_ids
from qmlbench.models.base import Run, Scaling, Workload
from qmlbench.models.kernels.base import SampledModel
from qmlbench.models.kernels.kernel import ALL, Kernel, Rows
from qmlbench.models.kernels.overlap import OverlapKernel


def inner_products(
    x: np.ndarray, Y: np.ndarray, samples: int, rng: np.random.Generator
) -> np.ndarray:
    """(rows,) estimates of ⟨x, y⟩ for a unit vector x: the mean of yᵢ/xᵢ, with i drawn by xᵢ²."""
    support = np.flatnonzero(x)
    x, Y = x[support], Y[:, support]
    if samples < len(x):  # with few samples, the work must not grow with the width
        cumulative = np.cumsum(x**2)
        drawn = cumulative.searchsorted(cumulative[-1] * rng.random((len(Y), samples)))
        return (np.take_along_axis(Y, drawn, axis=1) / x[drawn]).mean(axis=1)
    counts = rng.multinomial(samples, x**2 / (x @ x), len(Y))
    return (counts * Y) @ (1 / x) / samples


class SampleQueryKernel(OverlapKernel):
    """⟨x, y⟩² as the product of two independent estimates, which share `shots` samples."""

    @property
    def may_be_indefinite(self) -> bool:
        return self.shots is not None

    def measure(self, X: np.ndarray) -> np.ndarray:
        rows, ids = self.encoding.amplitudes(X), draw_ids(self.seed(), row_ids(X))
        gram = np.eye(len(X))
        for i in range(1, len(X)):
            gram[i, :i] = gram[:i, i] = self._entries(rows[i], rows[:i], ids[i])
        return gram

    def against(
        self, new: np.ndarray, X: np.ndarray, measured: np.ndarray | None = None, needed: Rows = ALL
    ) -> np.ndarray:
        rows, ids = self.encoding.amplitudes(new), draw_ids(self.seed(), row_ids(new), 1)
        training = self.encoding.amplitudes(X[needed])
        return np.array([self._entries(x, training, id) for x, id in zip(rows, ids, strict=True)])

    def _entries(self, x: np.ndarray, Y: np.ndarray, draw: np.uint64) -> np.ndarray:
        if self.shots is None:
            return (Y @ x) ** 2
        rng, half = np.random.default_rng(draw), max(self.shots // 2, 1)
        return inner_products(x, Y, half, rng) * inner_products(x, Y, half, rng)


class SampleQuery(SampledModel):
    """An SVM or ridge on the amplitude kernel, sampled classically with a sample for each shot.

    Normalising the rows and building their sampling tables count in its CPU time.
    """

    measured_by = frozenset({"keep_norm", "scale"})
    takes_shots = True

    keep_norm: bool = False
    """Append a 1 before normalising, as the amplitude encoding's `keep_norm` does."""
    scaling: Scaling = "angles"
    """Fitted on the training rows: unit variance, ±π/2 (`angles`), ±1 (`unit`) or `none`."""

    def kernel(self, run: Run) -> Kernel:
        encoding = Amplitude(keep_norm=self.keep_norm)
        return SampleQueryKernel(encoding, shots=run.shots, random_state=run.seed)

    def workload(self, run: Run, predictions: int) -> Workload:
        entries = run.train_size * (run.train_size + predictions)
        return Workload(seconds=0.002 + 1e-7 * entries * min(run.features, run.shots or 1))
