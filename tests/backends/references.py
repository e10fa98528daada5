"""Random circuits, and answers for them that come from Qiskit alone."""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.quantum_info import Statevector

from qmlbench.circuits.template import FIXED_GATES, ROTATIONS, Gate, fixed, lower

SIMULATORS = ["native", "aer", "braket_local"]
NO_ANGLES = np.empty((1, 0))


def every_gate(qubits: int, seed: int = 0) -> QuantumCircuit:
    """Each gate that fits, twice, on random qubits; a rotation takes one of three parameters."""
    rng, circuit, x = np.random.default_rng(seed), QuantumCircuit(qubits), ParameterVector("x", 3)
    for qubit in range(max(qubits, 3)):
        circuit.ry(x[qubit % 3] + qubit, qubit % qubits)
    for name in rng.permutation(2 * sorted(FIXED_GATES | ROTATIONS)):
        arity = {"cswap": 3, "cx": 2, "cz": 2, "swap": 2, "rxx": 2, "ryy": 2, "rzz": 2}.get(name, 1)
        if arity <= qubits:
            angle = [x[rng.integers(3)] * rng.normal() if rng.random() < 0.7 else rng.normal()]
            getattr(circuit, name)(
                *angle * (name in ROTATIONS), *rng.permutation(qubits)[:arity].tolist()
            )
    return circuit


def case(qubits: int = 3, rows: int = 4, seed: int = 0):
    """A template, its angles, and each row's state with qubit 0 as the most significant bit."""
    circuit = every_gate(qubits, seed)
    values = np.random.default_rng(seed).uniform(-1, 1, (rows, 3))
    states = [Statevector(circuit.assign_parameters(row)).reverse_qargs() for row in values]
    template = lower(circuit)
    return template, template.angles(values), states


def fidelities(left, right) -> np.ndarray:
    return np.array([[abs(a.inner(b)) ** 2 for b in right] for a in left])


def gates(width: int, *steps: str):
    """A template from steps such as "h 0" and "cx 0 1"."""
    parts = [step.split() for step in steps]
    return fixed(width, [Gate(name, tuple(map(int, qubits))) for name, *qubits in parts])


def ry_layer(width: int = 1, scale: float = 1.0):
    circuit = QuantumCircuit(width)
    for qubit, x in enumerate(ParameterVector("x", width)):
        circuit.ry(scale * x, qubit)
    return lower(circuit)
