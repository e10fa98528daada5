"""Running templates on the engines of Braket's `braket_sv` and `braket_dm` simulators.

`LocalSimulator` spends nearly all its time in parsing OpenQASM, so gates go to them directly.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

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
from qmlbench.backends.simulator import Simulator, library_threads
from qmlbench.circuits.template import ROTATIONS, Gate, Template

Step = GateOperation | KrausOperation | Callable[[list[float]], GateOperation]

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
        assert self.noise
        width, steps = template.num_qubits, []
        for gate, rates in zip(template.gates, self.noise.channels(template), strict=True):
            steps += [_step(gate), *_channels(gate.qubits, *rates)]
        probabilities = np.empty((len(angles), 2**width))
        for row, operations in enumerate(_bound(steps, angles)):
            simulation = DensityMatrixSimulation(width, shots=0)
            simulation.evolve(operations)
            probabilities[row] = simulation.probabilities
        return marginal(probabilities, qubits)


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


def _channels(qubits: tuple[int, ...], depolarising: float, *dampings: float) -> Iterator[Step]:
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
