"""The ZZ feature map of Havlíček et al. 2019."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from qmlbench.circuits.encodings.spec import EncodingSpec, Entanglement, Repeats, pairs

if TYPE_CHECKING:
    from qiskit.circuit import ParameterVector, QuantumCircuit


class ZZ(EncodingSpec):
    """[exp(−i (Σ xᵢZᵢ + Σ (π − xᵢ)(π − xⱼ) ZᵢZⱼ)) H]^r, the state of Qiskit's `zz_feature_map`."""

    scales = (0.003, 0.01, 0.03, 0.1, 0.2, 0.5, 1)  # each pair multiplies a feature by about 2π

    kind: str = "zz"
    repeats: Repeats = 2
    """The number of layers, r."""
    entanglement: Entanglement = "full"
    """Which pairs of qubits interact: `full`, `linear` or `circular`."""

    def draw(self, circuit: QuantumCircuit, x: ParameterVector) -> None:
        for _ in range(self.repeats):
            circuit.h(circuit.qubits)
            for i in range(len(x)):
                circuit.rz(2 * x[i], i)
            for i, j in pairs(len(x), self.entanglement):
                circuit.rzz(2 * (np.pi - x[i]) * (np.pi - x[j]), i, j)
