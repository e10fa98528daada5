"""The quantum kitchen sinks of Wilson et al. 2018."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from qmlbench.backends import backend_spec, batch_of, open_backend
from qmlbench.circuits.ansatzes import blank, symbols
from qmlbench.circuits.template import Template
from qmlbench.core.budgets import ShotCounts
from qmlbench.core.ledger import Ledger, unmetered
from qmlbench.core.seeds import derive_rng, derive_seed, draw_ids, row_ids
from qmlbench.models.base import Fold, Prediction, Run, Scaling, Workload
from qmlbench.models.variational.base import CircuitModel

_CHUNK_CIRCUITS = 2**17


class KitchenSinks(CircuitModel):
    """Each episode runs RX(Wx + b), for random W and b, then CNOTs, and reads every qubit.

    Logistic regression takes the bits of all episodes. With more shots it takes their means.
    """

    tasks = frozenset({"classification"})
    space = {"episodes": [10, 100, 500, 2000], "width": ["full", "half"], "scale": [0.5, 1.0, 2.0]}
    measured_by = frozenset({"episodes", "width", "scale", "entangle"})

    kind: str = "kitchen_sinks"
    episodes: int = Field(100, ge=1, le=100_000)
    """Random circuits run for each row."""
    width: Literal["full", "half"] = "full"
    """A qubit per feature, or half as many, rounded up."""
    C: float | None = Field(None, gt=0)
    """The inverse strength of the logistic regression's L2 penalty. By default it has none."""
    shots: ShotCounts | None = [1]
    """Shots for each episode: one, whatever the study's, unless set here."""
    scaling: Scaling = "unit"
    """As published, the features span ±1."""

    def qubits(self, run: Run) -> int:
        return run.features if self.width == "full" else -(-run.features // 2)

    def episode(self, run: Run) -> Template:
        n = self.qubits(run)
        circuit = blank(n)
        for qubit, angle in enumerate(symbols("a", n)):
            circuit.rx(angle, qubit)
        for qubit in range(0, n - 1, 2):
            circuit.cx(qubit, qubit + 1)
        for qubit in range(n - 2):
            circuit.cx(qubit, qubit + 2)
        return self.lowered(circuit)

    def angles(self, run: Run, X: np.ndarray) -> np.ndarray:
        """(rows, features) -> (rows · episodes, qubits), with W normal and b uniform."""
        n, rng = self.qubits(run), derive_rng(run.seed, "episodes")
        W = rng.normal(size=(run.features, self.episodes * n))
        b = rng.uniform(0, 2 * np.pi, self.episodes * n)
        return (self.scale * X @ W + b).reshape(-1, n)

    def workload(self, run: Run, predictions: int) -> Workload:
        n = self.qubits(run)
        backend_spec(run.backend).check(n, run.shots)

        def ledger(rows: int) -> Ledger:
            episode, chunks = self.once(self.episode, run), self._chunks(np.arange(rows))
            batches = (batch_of(episode, len(chunk) * self.episodes, run.shots) for chunk in chunks)
            return Ledger(dict(Counter(batches)))

        seconds = 0.005 + 1e-7 * run.train_size * self.episodes * n
        return Workload(n, ledger(run.train_size), predict=ledger(predictions), seconds=seconds)

    def measure(self, run: Run, X: np.ndarray) -> np.ndarray:
        """(rows, episodes · qubits): how often each qubit of each episode read 1."""
        n, backend = self.qubits(run), open_backend(run.backend)
        paulis = [("I" * qubit + "Z").ljust(n, "I") for qubit in range(n)]

        def bits(rows: np.ndarray) -> np.ndarray:
            ids = draw_ids(derive_seed(run.seed, "bits"), row_ids(rows))
            z = backend.expectations(
                self.once(self.episode, run),
                self.angles(run, rows),
                paulis,
                shots=run.shots,
                draws=draw_ids(ids[:, None], np.arange(self.episodes)).ravel(),
            )
            return (1 - z.reshape(len(rows), -1)) / 2

        return np.vstack([bits(rows) for rows in self._chunks(X)])

    def fit(self, run: Run, X: np.ndarray, y: np.ndarray, measured: np.ndarray | None) -> Any:
        with unmetered():
            from sklearn.dummy import DummyClassifier
            from sklearn.exceptions import ConvergenceWarning
            from sklearn.linear_model import LogisticRegression

        bits = self.measure(run, X) if measured is None else measured
        if len(np.unique(y)) < 2:
            return DummyClassifier().fit(bits, y)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return LogisticRegression(C=self.C or np.inf, tol=1e-3).fit(bits, y)

    def predict(self, run: Run, fitted: Any, X: np.ndarray) -> Prediction:
        return super().predict(run, fitted, self.measure(run, X))

    def held_out(
        self,
        run: Run,
        X: np.ndarray,
        y: np.ndarray,
        measured: np.ndarray | None,
        folds: Sequence[Fold],
    ) -> Iterator[Prediction]:
        bits = self.measure(run, X) if measured is None else measured
        for kept, held in folds:
            yield super().predict(run, self.fit(run, X[kept], y[kept], bits[kept]), bits[held])

    def _chunks(self, rows: np.ndarray) -> list[np.ndarray]:
        size = max(1, _CHUNK_CIRCUITS // self.episodes)
        return [rows[first : first + size] for first in range(0, len(rows), size)]
