"""What an encoding kind defines. Most give only `draw`; none imports Qiskit until it is built."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from qmlbench.core.errors import InputError
from qmlbench.core.spec import Spec

if TYPE_CHECKING:
    from qiskit.circuit import ParameterVector, QuantumCircuit

MAX_QUBITS = 256
Repeats = Annotated[int, Field(ge=1, le=1000)]
Entanglement = Literal["full", "linear", "circular"]


class EncodingSpec(Spec):
    priced: ClassVar[bool] = True  # False where the circuit stands in for injected amplitudes
    scales: ClassVar[tuple[float, ...]] = (0.05, 0.1, 0.2, 0.5, 1, 2, 4)  # that kernels try

    kind: str
    entangle: bool = True
    """False gives the product-state twin, which has no gate on more than one qubit."""

    @property
    def scalable(self) -> bool:
        """Whether multiplying the features by a constant is worth tuning."""
        return True

    def with_facts(self, facts: Mapping[str, Any]) -> Self:
        """These settings, completed from a dataset's public facts."""
        return self

    def num_qubits(self, features: int) -> int:
        return features

    def num_inputs(self, features: int) -> int:
        """The width of `values`."""
        return features

    def values(self, X: np.ndarray) -> np.ndarray:
        """(rows, features) -> (rows, inputs): the values of the circuit's vector `x`."""
        return X

    def draw(self, circuit: QuantumCircuit, x: ParameterVector) -> None:
        """Append the gates. Any parameter other than `x` is a weight that may be trained."""
        raise NotImplementedError

    def circuit(self, features: int) -> QuantumCircuit:
        from qiskit.circuit import ParameterVector, QuantumCircuit

        qubits = self.num_qubits(features)
        if qubits > MAX_QUBITS:
            raise InputError(
                f"the {self.kind} encoding of {features} features needs {qubits} qubits, and the "
                f"limit is {MAX_QUBITS}. Reduce the features, or use the amplitude encoding."
            )
        circuit = QuantumCircuit(qubits)
        self.draw(circuit, ParameterVector("x", self.num_inputs(features)))
        return circuit


def pairs(qubits: int, entanglement: Entanglement) -> list[tuple[int, int]]:
    """All pairs, the neighbours on a line, or the neighbours on a ring."""
    if entanglement == "full":
        return list(combinations(range(qubits), 2))
    closing = [(qubits - 1, 0)] if entanglement == "circular" and qubits > 2 else []
    return [*pairwise(range(qubits)), *closing]
