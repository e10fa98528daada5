"""Trainable layers, and the few words in which variational circuits are written.

An ansatz appends one layer to a circuit. Its weights are the vector θ<layer>, so that layers
never share one. Qiskit is imported only when a circuit is built.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

Ansatz = Callable[["QuantumCircuit", int], None]


def blank(qubits: int) -> QuantumCircuit:
    from qiskit import QuantumCircuit

    return QuantumCircuit(qubits)


def symbols(name: str, *shape: int) -> np.ndarray:
    """The elements of a new parameter vector, as an array of this shape."""
    from qiskit.circuit import ParameterVector

    return np.fromiter(ParameterVector(name, math.prod(shape)), object).reshape(shape)


def rot(circuit: QuantumCircuit, angles: Iterable[Any], qubit: int) -> None:
    """Rot(a, b, c) = RZ(c) RY(b) RZ(a). Angles left out at the end are zero."""
    for rotate, angle in zip((circuit.rz, circuit.ry, circuit.rz), angles, strict=False):
        rotate(angle, qubit)


def ring(qubits: int, reach: int = 1) -> list[tuple[int, int]]:
    """Each qubit with the one `reach` further round. Two qubits make one pair, not two."""
    return [(q, (q + reach) % qubits) for q in range(qubits if qubits > 2 else qubits - 1)]


def entangling(circuit: QuantumCircuit, layer: int, gate: str = "cx") -> None:
    """Rot on each qubit, then a ring of gates whose range cycles by layer (Schuld et al. 2020)."""
    n = circuit.num_qubits
    for qubit, angles in enumerate(symbols(f"θ{layer}", n, 3)):
        rot(circuit, angles, qubit)
    # On two qubits the ring runs there and back, as published, though two CZs then cancel.
    for qubit in range(n if n > 1 else 0):
        getattr(circuit, gate)(qubit, (qubit + 1 + layer % (n - 1)) % n)


def real(circuit: QuantumCircuit, layer: int) -> None:
    """RY on each qubit, then a ring of CNOTs."""
    for qubit, angle in enumerate(symbols(f"θ{layer}", circuit.num_qubits)):
        circuit.ry(angle, qubit)
    for control, target in ring(circuit.num_qubits):
        circuit.cx(control, target)


def tree(circuit: QuantumCircuit, layer: int) -> None:
    """RY on the qubits still in play, then CNOTs that halve their number, down to qubit 0."""
    n = circuit.num_qubits
    levels = [range(0, n, 2**level) for level in range((n - 1).bit_length() + 1)]
    weights = iter(symbols(f"θ{layer}", sum(map(len, levels))))
    for playing in levels:
        for qubit in playing:
            circuit.ry(next(weights), qubit)
        for target, control in zip(playing[::2], playing[1::2], strict=False):
            circuit.cx(control, target)


ANSATZES: dict[str, Ansatz] = {
    "entangling": entangling,
    "entangling_cz": partial(entangling, gate="cz"),
    "real": real,
    "tree": tree,
}
