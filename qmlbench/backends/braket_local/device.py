"""Running templates on the engines of Braket's `braket_sv` and `braket_dm` simulators.

`LocalSimulator` spends nearly all its time in parsing OpenQASM, so gates go to them directly.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

import numba
import numpy as np
from braket.default_simulator import (
    DensityMatrixSimulation,
    GateOperation,
    KrausOperation,
    StateVectorSimulation,
    noise_operations,
)
from braket.default_simulator.gate_operations import BRAKET_GATES, U

from qmlbench.backends.merging import merged
from qmlbench.backends.outcomes import marginal
from qmlbench.backends.qasm import braket_name
from qmlbench.backends.simulator import Simulator, library_threads, real_form
from qmlbench.circuits.template import ROTATIONS, Gate, Template

Step: TypeAlias = GateOperation | KrausOperation | Callable[[list[float]], GateOperation]

_MOST_THREADS = numba.get_num_threads()


class BraketLocalDevice(Simulator):
    def states(self, template: Template, angles: np.ndarray) -> np.ndarray:
        width, short = template.num_qubits, merged(template)
        states = np.empty((len(angles), 2**width), complex)
        for row, operations in enumerate(_bound(map(_step, short.gates), short.angles(angles))):
            simulation = StateVectorSimulation(width, shots=0, batch_size=1)
            simulation.evolve(operations)
            states[row] = simulation.state_vector
        return states

    def noisy_probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        diagonals = [matrix.diagonal().real.copy() for matrix in self._evolved(template, angles)]
        return marginal(np.array(diagonals), qubits)

    def densities(self, template: Template, angles: np.ndarray) -> np.ndarray:
        return _real_forms(self._evolved(template, angles), template.num_qubits, len(angles))

    def effects(self, template: Template, angles: np.ndarray, values: np.ndarray) -> np.ndarray:
        return _real_forms(
            self._evolved(template, angles, values), template.num_qubits, len(angles)
        )

    def _evolved(
        self, template: Template, angles: np.ndarray, values: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """Each row's noisy state, or the observable diag(`values`) carried backwards."""
        assert self.noise
        backwards, steps = values is not None, []
        for gate, rates in zip(template.gates, self.noise.channels(template), strict=True):
            steps.append(_step(gate.inverse() if backwards else gate))
            steps += [_Channel(channel, backwards) for channel in _channels(gate.qubits, *rates)]
        for operations in _bound(steps[::-1] if backwards else steps, angles):
            simulation = _Evolution(template.num_qubits, values)
            simulation.evolve(operations)
            yield simulation.density_matrix


class _Evolution(DensityMatrixSimulation):
    """Braket's engine, which is linear in its matrix, started from any diagonal one."""

    def __init__(self, width: int, diagonal: np.ndarray | None) -> None:
        super().__init__(width, shots=0)
        if diagonal is not None:
            self._density_matrix = np.diag(diagonal).astype(complex)


class _Channel(KrausOperation):
    """One of Braket's channels, or its adjoint, with the matrices worked out once for all rows."""

    targets: tuple[int, ...] = ()
    matrices: Sequence[np.ndarray] = ()

    def __init__(self, channel: KrausOperation, adjoint: bool) -> None:
        self.targets = channel.targets
        self.matrices = [matrix.conj().T if adjoint else matrix for matrix in channel.matrices]


def _real_forms(matrices: Iterable[np.ndarray], width: int, rows: int) -> np.ndarray:
    return np.fromiter(map(real_form, matrices), np.dtype((float, 4**width)), rows)


def _bound(steps: Iterable[Step], angles: np.ndarray) -> Iterator[list]:
    """Each row's operations."""
    numba.set_num_threads(min(library_threads(), _MOST_THREADS))
    steps = list(steps)
    for row in angles.tolist():
        yield [step(row) if callable(step) else step for step in steps]


def _step(gate: Gate) -> Step:
    """An operation, or where it depends on the row, a function that makes it."""
    if gate.name == "u":
        return lambda row: U(gate.qubits, *row[gate.slot : gate.slot + 3])
    make = partial(BRAKET_GATES[braket_name(gate)], gate.qubits)
    if gate.slot >= 0:
        return lambda row: make(gate.sign * row[gate.slot])
    return make(gate.angle) if gate.name in ROTATIONS else make()


def _channels(
    qubits: tuple[int, ...], depolarising: float, *dampings: float
) -> Iterator[KrausOperation]:
    # Braket's rate is the chance of a Pauli error other than the identity: 3 of 4, or 15 of 16.
    if depolarising and len(qubits) == 1:
        yield noise_operations.Depolarizing(qubits, depolarising * 3 / 4)
    elif depolarising:
        yield noise_operations.TwoQubitDepolarizing(qubits, depolarising * 15 / 16)
    for qubit, decay, dephasing in zip(qubits, dampings[::2], dampings[1::2], strict=False):
        if decay:
            yield noise_operations.AmplitudeDamping([qubit], decay)
        if dephasing:
            yield noise_operations.PhaseDamping([qubit], dephasing)
