"""The Hamiltonian-evolution encoding of Huang et al. 2021."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from qmlbench.circuits.encodings.spec import EncodingSpec, Repeats

if TYPE_CHECKING:
    from qiskit.circuit import ParameterVector, QuantumCircuit


class Heisenberg(EncodingSpec):
    """d + 1 randomly turned qubits, then L sweeps of exp(−i aⱼ/2 (XX + YY + ZZ)), aⱼ = xⱼ t d/L.

    All the data are in the couplings, so the twin turns both qubits of a pair about X, Y and Z.
    """

    kind: str = "heisenberg"
    repeats: Repeats = 3
    """The number of sweeps along the chain, L."""
    time: float = 1 / 3
    """The evolution time per feature, t."""
    seed: int = Field(0, ge=0)
    """Fixes the first rotation of each qubit."""

    def num_qubits(self, features: int) -> int:
        return features + 1

    def draw(self, circuit: QuantumCircuit, x: ParameterVector) -> None:
        turns = np.random.default_rng(self.seed).uniform(0, 2 * np.pi, (len(x) + 1, 3))
        for qubit, (first, second, third) in enumerate(turns):
            circuit.rz(first, qubit)
            circuit.ry(second, qubit)
            circuit.rz(third, qubit)
        step = self.time * len(x) / self.repeats
        for _ in range(self.repeats):
            for j in range(len(x)):
                if self.entangle:
                    for couple in (circuit.rxx, circuit.ryy, circuit.rzz):
                        couple(step * x[j], j, j + 1)
                else:
                    for turn in (circuit.rx, circuit.ry, circuit.rz):
                        turn(step * x[j], [j, j + 1])
