"""Running templates on the engine of Braket's local simulators.

`LocalSimulator` spends nearly all its time in parsing OpenQASM, so gates go to it directly.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numba
import numpy as np
from braket.default_simulator import noise_operations
from braket.default_simulator.gate_operations import BRAKET_GATES
from braket.default_simulator.simulation_strategies.single_operation_strategy import (
    apply_operations,
)

from qmlbench.backends.fusion import Library, fused, row_matrices
from qmlbench.backends.outcomes import marginal
from qmlbench.backends.qasm import braket_name
from qmlbench.backends.simulator import Simulator, library_threads, real_form
from qmlbench.circuits.template import ROTATIONS, Gate, Template

_MOST_THREADS = numba.get_num_threads()


class BraketLocalDevice(Simulator):
    def states(self, template: Template, angles: np.ndarray) -> np.ndarray:
        return self._evolved(template, angles, np.ravel)

    def noisy_probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        stride = 2**template.num_qubits + 1
        return marginal(
            self._evolved(template, angles, lambda rho: rho.ravel()[::stride].real), qubits
        )

    def densities(self, template: Template, angles: np.ndarray) -> np.ndarray:
        return self._evolved(template, angles, real_form)

    def effects(self, template: Template, angles: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self._evolved(template, angles, real_form, values)

    def _evolved(
        self,
        template: Template,
        angles: np.ndarray,
        read: Callable[[np.ndarray], np.ndarray],
        values: np.ndarray | None = None,
    ) -> np.ndarray:
        """`read` of each row's state, or of the observable diag(`values`) carried backwards.

        As in `braket_dm`, a density matrix is a state of twice as many qubits.
        """
        numba.set_num_threads(min(library_threads(), _MOST_THREADS))
        circuit = fused(template, _BRAKET, self.noise, values is not None)
        shifts = (0, template.num_qubits) if self.noise else (0,)
        wires = [tuple(q + shift for shift in shifts for q in part.qubits) for part in circuit]
        bits, saved = template.num_qubits * len(shifts), np.empty(0)
        start = np.eye(1, 2**bits, dtype=complex) if values is None else np.diag(values + 0j)
        for row, matrices in enumerate(row_matrices(circuit, angles)):
            operations = list(map(_Operation, wires, matrices))
            found = read(apply_operations(start.reshape([2] * bits), bits, operations))
            if not row:
                saved = np.empty((len(angles), found.size), found.dtype)
            saved[row] = found
        return saved


class _Operation(NamedTuple):
    """All that the engine reads of a gate."""

    targets: tuple[int, ...]
    matrix: np.ndarray
    control_state: tuple[int, ...] = ()
    gate_type: str | None = None


@lru_cache(maxsize=1024)
def _matrix(name: str, angle: float) -> np.ndarray:
    return BRAKET_GATES[braket_name(Gate(name, ()))]((), *[angle] * (name in ROTATIONS)).matrix


@lru_cache(maxsize=1024)
def _channel(width: int, depolarising: float, *dampings: float) -> np.ndarray:
    """A row of `NoiseModel.channels` as one superoperator, composed from Braket's own channels."""
    # Braket's rate is the chance of a Pauli error other than the identity: 3 of 4, or 15 of 16.
    kind = noise_operations.Depolarizing if width == 1 else noise_operations.TwoQubitDepolarizing
    steps = [kind(range(width), depolarising * (1 - 4.0**-width)).matrices]
    for qubit in range(width):
        left, right = np.eye(2**qubit), np.eye(2 ** (width - 1 - qubit))
        for damping in (
            noise_operations.AmplitudeDamping([qubit], dampings[2 * qubit]),
            noise_operations.PhaseDamping([qubit], dampings[2 * qubit + 1]),
        ):
            steps.append([np.kron(np.kron(left, kraus), right) for kraus in damping.matrices])
    return reduce(np.matmul, [sum(np.kron(k, k.conj()) for k in step) for step in steps[::-1]])


_BRAKET = Library(_matrix, _channel, dense_qubits=4, diagonal_qubits=0)
