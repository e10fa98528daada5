"""Two learners of a hidden Pauli string: with a quantum memory of one more copy, and without.

Each row is a new state, so nothing carries over from training: all their work is in `predict`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import field_validator

from qmlbench.backends import backend_spec, batch_of
from qmlbench.core.budgets import ShotCounts
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Ledger
from qmlbench.models.base import Prediction, QuantumModel, Run, Workload
from qmlbench.models.quantum_data.base import check_access
from qmlbench.models.quantum_data.pauli_experiments import (
    bell_circuit,
    single_circuit,
    takes_shortcut,
)

if TYPE_CHECKING:
    from qmlbench.circuits.template import Template
    from qmlbench.models.quantum_data.pauli_copies import PauliCopies

MOST_CIRCUITS = 10**8  # of one run, where they are drawn or run one by one
_FADED = np.array([1.0, 0.75, 0.5, 0.25])  # what unknown noise may have left of the signal


class PauliLearner(QuantumModel):
    tasks = frozenset({"hidden_pauli"})

    shots: ShotCounts | None = [1]
    """Always 1, since measuring a copy uses it up. `train_sizes` count the copies."""

    @field_validator("shots")
    @classmethod
    def _one_shot(cls, shots: Any) -> Any:
        if shots != [1]:
            raise InputError("a copy gives one shot. Count the copies with `train_sizes`.")
        return shots

    def circuit(self, qubits: int) -> Template:
        raise NotImplementedError

    def evidence(self, run: Run, copies: PauliCopies) -> np.ndarray:
        """(rows, candidates): the highest is the answer."""
        raise NotImplementedError

    def workload(self, run: Run, predictions: int) -> Workload:
        check_access(run, self.features)
        backend, circuit = backend_spec(run.backend), self.circuit(run.features)
        if backend.mitigation:
            raise InputError("mitigation corrects averages, not single shots. Remove it.")
        held, shortcut = circuit.num_qubits // run.features, takes_shortcut(backend)
        batch = batch_of(circuit, run.train_size // held, 1)
        one_by_one = batch.circuits * predictions if held > 1 or not shortcut else 0
        if one_by_one > MOST_CIRCUITS:
            raise InputError(
                f"a run of {one_by_one:,} circuits passes the limit of {MOST_CIRCUITS:,}. "
                "Lower `train_sizes` or `test_rows`."
            )
        qubits = held if shortcut else circuit.num_qubits
        seconds = 0.02 + one_by_one * 2e-7 * (run.features if shortcut else 50 + 2.0**qubits / 10)
        return Workload(qubits, predict=Ledger({batch: predictions}), seconds=seconds)

    def fit(self, run: Run, X: Any, y: np.ndarray, measured: np.ndarray | None) -> None:
        return None

    def predict(self, run: Run, fitted: None, X: Any) -> Prediction:
        scores = self.evidence(run, X).astype(float)
        return Prediction(scores.argmax(axis=1), scores)


class BellSampling(PauliLearner):
    """Measures pairs of copies in the Bell basis, and names the Q with the largest ⟨Q ⊗ Q⟩."""

    def circuit(self, qubits: int) -> Template:
        return bell_circuit(qubits)

    def evidence(self, run: Run, copies: PauliCopies) -> np.ndarray:
        tally = copies.measure_in_pairs()
        return tally(copies.candidates())[1]


class Shadows(PauliLearner):
    """Measures each copy in a random Pauli basis, or in a candidate's if that is known."""

    side = "classical"

    def circuit(self, qubits: int) -> Template:
        return single_circuit(qubits)

    def evidence(self, run: Run, copies: PauliCopies) -> np.ndarray:
        """The log-likelihood ratio of "this string, with either sign" to "no signal"."""
        # Settling one of two candidates settles both, so it gets all the copies.
        tally = copies.measure_singly(copies.candidates()[:, 0] if copies.revealed_first else None)
        counts, sums = tally(copies.candidates())
        sizes = run.facts["strength"] * (_FADED if backend_spec(run.backend).noisy else _FADED[:1])
        means = np.concatenate([sizes, -sizes])[:, None, None]
        logs = counts * (np.log1p(-(means**2)) / 2) + sums * np.arctanh(means)
        top = logs.max(axis=0)
        return top + np.log(np.exp(logs - top).mean(axis=0))
