"""Quantum data. X describes the states to the task, which hands a learner only their copies."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qmlbench.core.errors import InputError
from qmlbench.datasets.base import Generated, check_size
from qmlbench.datasets.data import Data

_COUPLINGS = 128  # distinct values in each phase


class HiddenPauli(Generated):
    """Copies of (I + α s P)/2ⁿ: was it the Pauli string P, or a decoy? (Huang et al. 2022)"""

    task: Literal["hidden_pauli"] = "hidden_pauli"  # type: ignore[assignment]
    """What is learned. A row is an instance, and a training size counts copies of its state."""
    features: Annotated[int, Field(ge=1, le=20)] = 4
    """The number of qubits."""
    strength: Annotated[float, Field(gt=0, lt=1)] = 0.9
    """α, the size of the expectation of P."""
    revealed_first: bool = False
    """Name the two candidates before any copy is measured: the counter-control."""
    validation_rows: Annotated[int, Field(ge=1)] = 200
    """The size of each validation set."""

    def make(self, rng: np.random.Generator, largest_train_size: int) -> Data:
        """X holds the sign s, then the letters (0 to 2 for X, Y, Z) of P and of each candidate."""
        n, rows = self.features, self.test_rows + 8 * self.validation_rows
        check_size(rows, 3 * n + 1, "Lower `test_rows` or `validation_rows`.")
        hidden = rng.integers(3**n, size=rows)
        decoy = (hidden + rng.integers(1, 3**n, size=rows)) % 3**n
        place = np.arange(rows) % 2
        strings = [hidden, np.where(place, decoy, hidden), np.where(place, hidden, decoy)]
        letters = [np.transpose(np.unravel_index(string, [3] * n)) for string in strings]
        when = "before" if self.revealed_first else "only after"
        return Data(
            np.column_stack([rng.choice([-1.0, 1.0], rows), *letters]),
            place,
            classes=("first", "second"),
            features=n,
            control="" if self.revealed_first else "positive",
            facts={"strength": self.strength, "revealed_first": self.revealed_first},
            notes=[f"The two candidates are named {when} the copies are measured."],
        )


class GroundStates(Generated):
    """Copies of the ground states of an open spin chain, labelled by their phase."""

    task: Literal["ground_states"] = "ground_states"  # type: ignore[assignment]
    """What is learned. A row is a state, and every shot uses up a copy of it."""
    features: Annotated[int, Field(ge=2, le=8)] = 4
    """The number of spins, and so of qubits."""
    chain: Literal["ising", "dimerised"] = "ising"
    """−Σ ZZ − g Σ X, or Heisenberg bonds of strengths 1, g, 1, …; the phase changes at g = 1."""
    gap: Annotated[float, Field(ge=0, lt=0.9)] = 0.1
    """g is uniform on 0.1 to 1.9, less the values within this of 1."""

    @model_validator(mode="after")
    def _has_one_ground_state(self) -> Self:
        if self.chain == "dimerised" and (self.features % 2 or self.features < 4):
            raise InputError("the dimerised chain needs 4, 6 or 8 spins.")
        return self

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        """X holds the real amplitudes, and `truth` each row's g."""
        check_size(rows, 2**self.features, "Lower `features`, `test_rows` or `train_sizes`.")
        distances = np.linspace(self.gap, 0.9, _COUPLINGS + 1)[1:]
        couplings = np.concatenate([1 - distances, 1 + distances])
        fixed, varied = self.hamiltonian()
        states = np.array([np.linalg.eigh(fixed + g * varied)[1][:, 0] for g in couplings])
        phase = np.arange(rows) % 2
        chosen = phase * _COUPLINGS + rng.integers(_COUPLINGS, size=rows)
        names = {"ising": ("ordered", "disordered"), "dimerised": ("trivial", "topological")}
        return Data(
            _in_one_gauge(states)[chosen],
            phase,
            classes=names[self.chain],
            features=self.features,
            truth=couplings[chosen],
        )

    def hamiltonian(self) -> tuple[np.ndarray, np.ndarray]:
        """The (2**n, 2**n) matrices A and B of H = A + g B."""
        n, x, z = self.features, np.array([[0, 1], [1, 0]]), np.diag([1, -1])

        def summed(term: np.ndarray, places: range) -> np.ndarray:
            sides = ((2**place, 2 ** (n - place) // len(term)) for place in places)
            return np.sum([np.kron(np.kron(np.eye(a), term), np.eye(b)) for a, b in sides], axis=0)

        if self.chain == "ising":
            return -summed(np.kron(z, z), range(n - 1)), -summed(x, range(n))
        bond = np.kron(x, x) - np.kron(x @ z, x @ z) + np.kron(z, z)
        return summed(bond, range(0, n - 1, 2)), summed(bond, range(1, n - 1, 2))


def _in_one_gauge(states: np.ndarray) -> np.ndarray:
    """Without an eigenvector's arbitrary sign and rounding, which would change its circuit."""
    states = states.round(7)
    first = np.take_along_axis(states, (abs(states) > 1e-3).argmax(axis=1)[:, None], axis=1)
    return states * np.sign(first) + 0.0
