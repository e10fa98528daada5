"""Random templates, and what Qiskit says of them."""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import Statevector

from qmlbench.circuits.template import ROTATIONS, Template, lower

ARITY = {
    **dict.fromkeys(["h", "x", "y", "z", "s", "sdg", "t", "tdg", "rx", "ry", "rz"], 1),
    **dict.fromkeys(["cx", "cz", "swap", "rxx", "ryy", "rzz"], 2),
    "cswap": 3,
}


def random_template(rng, qubits: int, gates: int, names=tuple(ARITY)) -> Template:
    """Gates from a random few of `names`, so that long runs of one family come up too."""
    names = [name for name in names if ARITY[name] <= qubits]
    names = ["ry", *rng.permutation(names)[: rng.integers(1, len(names) + 1)]]
    circuit = QuantumCircuit(qubits)
    for number, name in enumerate(rng.choice(names, gates)):
        angle = [Parameter(f"t{number}"), rng.normal(), np.pi][rng.choice(3, p=[0.7, 0.2, 0.1])]
        wires = rng.permutation(qubits)[: ARITY[name]].tolist()
        getattr(circuit, name)(*[angle] * (name in ROTATIONS), *wires)
    template = lower(circuit)
    return template.inverse() if rng.random() < 0.3 else template


def qiskit_states(template: Template, angles: np.ndarray) -> np.ndarray:
    circuit = template.to_qiskit().reverse_bits()
    return np.array([Statevector(circuit.assign_parameters(row)).data for row in angles])


def assert_same_states(found: np.ndarray, expected: np.ndarray, tolerance=1e-12) -> None:
    phases = (found.conj() * expected).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(abs(phases), 1, atol=tolerance, rtol=0)
    np.testing.assert_allclose(found * phases, expected, atol=tolerance, rtol=0)
