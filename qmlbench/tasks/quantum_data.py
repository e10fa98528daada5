"""Classification where the data are states. A learner gets a handle that measures their copies."""

from collections.abc import Callable
from typing import Any

import numpy as np

from qmlbench.backends import backend_spec, open_backend
from qmlbench.core.ledger import Ledger, unmetered
from qmlbench.core.seeds import draw_ids
from qmlbench.datasets import Split
from qmlbench.models.base import Model, Prediction, Run
from qmlbench.tasks.classification import Classification

WORST_CASE_ROWS, WORST_CASE_QUBITS = 100, 8  # every one of the 3**n strings is scored
BANDS = 10


class HiddenPauli(Classification):
    holds_copies = True
    sizes_are_rows = False

    def inputs(self, run: Run, train: np.ndarray, scaling: str) -> Callable[[np.ndarray], Any]:
        return lambda rows: self._copies(run, rows, self._letters(rows)[:, 1:])

    def examine(
        self, run: Run, rows: Split, test: Prediction, predict: Callable[[Any], Prediction]
    ) -> dict[str, Any]:
        """The worst case: an adversary picks the decoy once the copies have been measured."""
        n, some = run.features, rows.test[:WORST_CASE_ROWS]
        if n > WORST_CASE_QUBITS or run.facts["revealed_first"] or backend_spec(run.backend).paid:
            return {}
        every = np.indices([3] * n, np.int8).reshape(n, -1).T
        scores: Any = predict(self._copies(run, some, np.tile(every, (len(some), 1, 1)))).scores
        hidden = np.ravel_multi_index(tuple(self._letters(some)[:, 0].T), [3] * n)
        as_good = scores >= scores[np.arange(len(some)), hidden, None]
        return {"worst_error": float(np.mean(as_good.sum(axis=1) > 1))}

    def _letters(self, rows: np.ndarray) -> np.ndarray:
        """(rows, 3, n): the hidden string, and the two candidates."""
        return self.data.X[rows, 1:].astype(int).reshape(len(rows), 3, -1)

    def _copies(self, run: Run, rows: np.ndarray, candidates: np.ndarray) -> Any:
        with unmetered():
            from qmlbench.models.quantum_data.pauli_copies import Experiment, PauliCopies

        experiment = Experiment(
            open_backend(run.backend),
            letters=self._letters(rows)[:, 0],
            means=run.facts["strength"] * self.data.X[rows, 0],
            ids=draw_ids(run.seed, rows),
            copies=run.train_size,
        )
        return PauliCopies(experiment, candidates, revealed_first=run.facts["revealed_first"])


class GroundStates(Classification):
    holds_copies = True

    @staticmethod
    def form_of(model: Model) -> Model:
        from qmlbench.models.quantum_data.kernels import ON_COPIES

        return ON_COPIES[type(model)].of(model) if type(model) in ON_COPIES else model

    def inputs(self, run: Run, train: np.ndarray, scaling: str) -> Callable[[np.ndarray], Any]:
        with unmetered():
            from qmlbench.models.quantum_data.state_copies import StateCopies

        return lambda rows: StateCopies(run, self.data.X[rows], draw_ids(run.seed, rows))

    def labels_used(self, run: Run, training: Ledger) -> int:
        return self.labels_to_predict(training)

    def labels_to_predict(self, predicting: Ledger) -> int:
        """A shot uses a copy for each register. Readout calibration, with no CNOT, uses none."""
        return sum(
            times * batch.circuits * (batch.shots or 0) * (batch.qubits // self.data.features)
            for batch, times in predicting.batches.items()
            if batch.two_qubit_gates
        )

    def examine(
        self, run: Run, rows: Split, test: Prediction, predict: Callable[[Any], Prediction]
    ) -> dict[str, Any]:
        """The worst case: the error in the hardest band of the coupling."""
        wrong = (test.values != self.data.y[rows.test])[self.data.truth[rows.test].argsort()]
        bands = np.array_split(wrong, min(BANDS, len(wrong)))
        return {"worst_error": max(float(band.mean()) for band in bands)}
