"""The angle encoding."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from qmlbench.circuits.encodings.spec import EncodingSpec

if TYPE_CHECKING:
    from qiskit.circuit import ParameterVector, QuantumCircuit


class Angle(EncodingSpec):
    """A qubit per feature, rotated by it: k(x, x′) = Π cos²((xᵢ − x′ᵢ)/2)."""

    kind: str = "angle"
    axis: Literal["x", "y"] = "y"
    """The axis of the rotations."""

    def draw(self, circuit: QuantumCircuit, x: ParameterVector) -> None:
        rotate = circuit.ry if self.axis == "y" else circuit.rx
        for qubit, angle in enumerate(x):
            rotate(angle, qubit)
