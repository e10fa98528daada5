"""The IQP encoding."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qmlbench.circuits.encodings.spec import EncodingSpec, Entanglement, Repeats, pairs

if TYPE_CHECKING:
    from qiskit.circuit import ParameterExpression, ParameterVector, QuantumCircuit


class IQP(EncodingSpec):
    """[exp(−i/2 (Σ xᵢZᵢ + Σ xᵢxⱼ ZᵢZⱼ)) H]^r."""

    kind: str = "iqp"
    repeats: Repeats = 2
    """The number of layers, r."""
    entanglement: Entanglement = "full"
    """Which pairs of qubits interact: `full`, `linear` or `circular`."""

    def field(self, x: ParameterExpression) -> ParameterExpression:
        return x

    def coupling(self, x: ParameterExpression, y: ParameterExpression) -> ParameterExpression:
        return x * y

    def draw(self, circuit: QuantumCircuit, x: ParameterVector) -> None:
        for _ in range(self.repeats):
            circuit.h(circuit.qubits)
            for i in range(len(x)):
                circuit.rz(self.field(x[i]), i)
            for i, j in pairs(len(x), self.entanglement):
                circuit.rzz(self.coupling(x[i], x[j]), i, j)
