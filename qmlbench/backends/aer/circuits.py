"""Circuits in the form that Aer's engine takes, without the cost of converting from Qiskit's.

Aer's qubit 0 is the last bit of an index, so the qubits are `mirrored` to make it the first.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from qiskit.circuit import ParameterExpression, QuantumCircuit
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Operator, SuperOp
from qiskit_aer.backends.controller_wrappers import AerCircuit, AerConfig
from qiskit_aer.noise import amplitude_damping_error, depolarizing_error, phase_damping_error

from qmlbench.backends.fusion import Fused, Library, row_matrices
from qmlbench.circuits.template import ROTATIONS, Gate

_NO_PHASE = (AerConfig.GLOBAL_PHASE_POS, -1), [0.0]  # Aer copies only a circuit that it binds


class Step(NamedTuple):
    """A gate whose angles Aer binds, or a superoperator."""

    name: str
    wires: list[int]
    angles: Sequence[tuple[int, float, float]] = ()  # slot (or -1), its multiple, and a constant
    matrix: np.ndarray | None = None


class Frame(NamedTuple):
    """What a circuit starts from, and the `result` that it saves of `wires`."""

    width: int
    start: tuple[float, ...] | None  # a diagonal in place of |0...0>: the engine takes any matrix
    result: str
    wires: tuple[int, ...]

    def opened(self) -> AerCircuit:
        circuit = AerCircuit()
        circuit.num_qubits, circuit.num_memory, circuit.circ_id = self.width, 0, 0
        if self.start is not None:
            circuit.set_density_matrix(range(self.width), [np.diag(np.array(self.start, complex))])
        return circuit

    def close(self, circuit: AerCircuit) -> None:
        kind = "single" if self.result == "statevector" else "average"
        circuit.save_state(self.wires, f"save_{self.result}", kind, "result")


class Job(NamedTuple):
    circuits: list[AerCircuit]
    table: list  # the position of each bound angle, with its value in every row


def mirrored(qubits: Iterable[int], width: int) -> list[int]:
    return [width - 1 - qubit for qubit in qubits]


def placed(circuit: QuantumCircuit) -> list[tuple[Any, tuple[int, ...]]]:
    """Each instruction, with the numbers of its qubits."""
    return [(s, tuple(circuit.find_bit(q).index for q in s.qubits)) for s in circuit.data]


def gate_step(gate: Gate, width: int) -> Step:
    count = 3 if gate.name == "u" else gate.name in ROTATIONS
    constant = gate.angle if gate.slot < 0 else 0.0
    angles = [(gate.slot + place, gate.sign, constant) for place in range(count)]
    return Step(gate.name, mirrored(gate.qubits, width), angles)


def channel_step(gate: Gate, rates: np.ndarray, width: int, *, adjoint: bool) -> Step:
    matrix = _channel(len(gate.qubits), *rates)
    wires = mirrored(gate.qubits[::-1], width)
    return Step("superop", wires, matrix=matrix.conj().T if adjoint else matrix)


def translated_steps(circuit: QuantumCircuit) -> list[Step]:
    """`Template.to_qiskit` in other gates, which leaves each angle linear in one slot."""

    def linear(angle: ParameterExpression | float) -> tuple[int, float, float]:
        if not isinstance(angle, ParameterExpression) or not angle.parameters:
            return -1, 0.0, float(angle)
        (slot,) = angle.parameters
        return slot.index, float(angle.gradient(slot)), float(angle.bind({slot: 0}))

    return [Step(s.name, list(qubits), [*map(linear, s.params)]) for s, qubits in placed(circuit)]


def bound_jobs(steps: Sequence[Step], frame: Frame) -> Callable[[np.ndarray], Job]:
    """From angles to one circuit, bound to each row. Aer binds a copy, so it is built only once."""
    circuit, places, sources = frame.opened(), [], []
    for position, (name, wires, own, matrix) in enumerate(steps, int(frame.start is not None)):
        if matrix is not None:
            circuit.superop(wires, matrix, -1, None)
            continue
        circuit.gate(name, wires, [constant for *_, constant in own], [], -1, None, name)
        places += [(position, place) for place, (slot, *_) in enumerate(own) if slot >= 0]
        sources += [source for source in own if source[0] >= 0]
    frame.close(circuit)
    slots, multiples, constants = np.reshape(sources, (-1, 3)).T

    def job(angles: np.ndarray) -> Job:
        values = angles[:, slots.astype(int)] * multiples + constants
        return Job([circuit], [*zip(places, values.T.tolist(), strict=True)] or [_NO_PHASE])

    return job


def fused_job(parts: Sequence[Fused], frame: Frame, angles: np.ndarray) -> Job:
    """A circuit of matrices for each row."""
    circuits = [frame.opened() for _ in angles]
    wires = [mirrored(part.qubits[::-1], frame.width) for part in parts]
    for circuit, matrices in zip(circuits, row_matrices(parts, angles), strict=True):
        for own, matrix in zip(wires, matrices, strict=True):
            if matrix.ndim == 1:
                circuit.diagonal(own, matrix.tolist(), -1, "diagonal")
            elif len(matrix) == 2 ** len(own):
                circuit.unitary(own, matrix, -1, None, "unitary")
            else:  # Aer lays a density matrix out by columns, which is its conjugate by rows
                circuit.superop(own, matrix.conj(), -1, None)
        frame.close(circuit)
    return Job(circuits, [])


@lru_cache(maxsize=1024)
def _matrix(name: str, angle: float) -> np.ndarray:
    kind = get_standard_gate_name_mapping()[name].base_class
    return Operator(kind(*[angle] * (name in ROTATIONS))).reverse_qargs().data


@lru_cache(maxsize=1024)
def _channel(width: int, depolarising: float, *dampings: float) -> np.ndarray:
    """A row of `NoiseModel.channels` as one superoperator, composed from Aer's own channels.

    It is real, and so the same whether a density matrix is laid out by rows or by columns.
    """
    channel = SuperOp(depolarizing_error(depolarising, width))
    for qubit, wire in enumerate(mirrored(range(width), width)):
        channel = channel.compose(SuperOp(amplitude_damping_error(dampings[2 * qubit])), [wire])
        channel = channel.compose(SuperOp(phase_damping_error(dampings[2 * qubit + 1])), [wire])
    return channel.data


AER = Library(_matrix, _channel, dense_qubits=3, diagonal_qubits=8)
