"""The re-uploading encoding."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qmlbench.circuits.encodings.spec import EncodingSpec, Entanglement, Repeats, pairs

if TYPE_CHECKING:
    from qiskit.circuit import ParameterVector, QuantumCircuit


class Reuploading(EncodingSpec):
    """Layers of RY(xᵢ) on each qubit and then CNOTs. L uploads give the frequencies −L…L."""

    kind: str = "reuploading"
    repeats: Repeats = 2
    """The number of uploads, L."""
    entanglement: Entanglement = "linear"
    """Which pairs of qubits get a CNOT: `full`, `linear` or `circular`."""
    trainable: bool = False
    """Upload with RY(w xᵢ) and then RZ(θ), each with weights of its own that start at 1."""

    def draw(self, circuit: QuantumCircuit, x: ParameterVector) -> None:
        from qiskit.circuit import ParameterVector

        weights = iter(ParameterVector("w", 2 * self.repeats * len(x)))
        for _ in range(self.repeats):
            for i in range(len(x)):
                if self.trainable:
                    circuit.ry(next(weights) * x[i], i)
                    circuit.rz(next(weights), i)
                else:
                    circuit.ry(x[i], i)
            for i, j in pairs(len(x), self.entanglement):
                circuit.cx(i, j)
