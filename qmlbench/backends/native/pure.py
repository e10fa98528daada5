"""Pure states and their exact gradients."""

from collections.abc import Callable, Sequence

import numpy as np

from qmlbench.circuits.template import ROTATIONS, Gate, Template

_X, _Y, _Z = np.array([[0, 1], [1, 0]]), np.array([[0, -1j], [1j, 0]]), np.diag([1, -1])
_MATRICES = {
    "h": (_X + _Z) / np.sqrt(2),
    "x": _X,
    "y": _Y,
    "z": _Z,
    "s": np.diag([1, 1j]),
    "sdg": np.diag([1, -1j]),
    "t": np.diag([1, 1j**0.5]),
    "tdg": np.diag([1, 1j**-0.5]),
    "cx": np.eye(4)[[0, 1, 3, 2]],
    "cz": np.diag([1, 1, 1, -1]),
    "swap": np.eye(4)[[0, 2, 1, 3]],
    "cswap": np.eye(8)[[0, 1, 2, 3, 4, 6, 5, 7]],
    "rx": _X,
    "ry": _Y,
    "rz": _Z,
    "rxx": np.kron(_X, _X),
    "ryy": np.kron(_Y, _Y),
    "rzz": np.kron(_Z, _Z),
}


def _times(gate: Gate, psi: np.ndarray) -> np.ndarray:
    moved = np.moveaxis(psi, gate.qubits, range(len(gate.qubits)))
    matrix = _MATRICES[gate.name]
    product = (matrix @ moved.reshape(len(matrix), -1)).reshape(moved.shape)
    return np.moveaxis(product, range(len(gate.qubits)), gate.qubits)


def _apply(gate: Gate, psi: np.ndarray, angles: np.ndarray) -> np.ndarray:
    if gate.name not in ROTATIONS:
        return _times(gate, psi)
    half = (gate.sign * angles[:, gate.slot] if gate.slot >= 0 else gate.angle) / 2
    return np.cos(half) * psi - 1j * np.sin(half) * _times(gate, psi)


def states(template: Template, angles: np.ndarray) -> np.ndarray:
    """(rows, slots) -> (rows, 2**n), right up to a phase per row."""
    psi = np.zeros((2,) * template.num_qubits + (len(angles),), complex)
    psi[(0,) * template.num_qubits] = 1
    for gate in template.gates:
        psi = _apply(gate, psi, angles)
    return np.ascontiguousarray(psi.reshape(2**template.num_qubits, -1).T)


def adjoint(
    template: Template,
    angles: np.ndarray,
    qubits: Sequence[int] | None = None,
    trained: Sequence[int] | None = None,
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Outcome probabilities (rows, 2**k), and the map from their cotangent to (rows, slots)."""
    n, rows = template.num_qubits, len(angles)
    qubits = list(range(n) if qubits is None else qubits)
    k = len(qubits)
    final = states(template, angles).T.reshape((2,) * n + (rows,))
    moved = np.moveaxis(final, qubits, range(k))
    grouped = moved.reshape(2**k, -1, rows)

    def pullback(cotangent: np.ndarray) -> np.ndarray:
        weighted = (grouped * cotangent.T[:, None]).reshape(moved.shape)
        psi, costate = final, np.moveaxis(weighted, range(k), qubits)
        slopes = np.zeros(angles.shape)
        for gate in reversed(template.gates):
            if gate.slot >= 0:
                terms = (costate.conj() * _times(gate, psi)).imag
                slopes[:, gate.slot] = gate.sign * terms.reshape(-1, rows).sum(axis=0)
            psi, costate = (_apply(gate.inverse(), v, angles) for v in (psi, costate))
        return slopes

    return (np.abs(grouped) ** 2).sum(axis=1).T, pullback


def probabilities(
    template: Template, angles: np.ndarray, qubits: Sequence[int] | None = None
) -> np.ndarray:
    return adjoint(template, angles, qubits)[0]
