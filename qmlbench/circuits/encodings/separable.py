"""The encoding of the separable kernel of Bowles, Ahmed and Schuld 2024."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from qmlbench.circuits.encodings.spec import EncodingSpec, Repeats

if TYPE_CHECKING:
    from qiskit.circuit import ParameterVector, QuantumCircuit


class Separable(EncodingSpec):
    """[RY(−xᵢ) RX(−π/4)]^L on a qubit per feature."""

    kind: str = "separable"
    repeats: Repeats = 1
    """The number of layers, L."""

    def draw(self, circuit: QuantumCircuit, x: ParameterVector) -> None:
        for _ in range(self.repeats):
            for i in range(len(x)):
                circuit.rx(-np.pi / 4, i)
                circuit.ry(-x[i], i)
