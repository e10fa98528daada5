"""Circuits in the form that Aer's engine takes, without the cost of converting from Qiskit's.

Aer's qubit 0 is the last bit of an index, so the qubits are `mirrored` to make it the first.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from qiskit.circuit import ParameterExpression, QuantumCircuit
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Operator, SuperOp
from qiskit_aer.backends.controller_wrappers import AerCircuit
from qiskit_aer.noise import amplitude_damping_error, depolarizing_error, phase_damping_error

from qmlbench.backends.fusion import Fused, Library, row_matrices
from qmlbench.circuits.template import ROTATIONS, Gate


class Step(NamedTuple):
    """A gate whose angles Aer binds, or a superoperator."""

    name: str
    wires: list[int]
    angles: Sequence[tuple[int, float, float]] = ()  # slot (or -1), its multiple, and a constant
    matrix: np.ndarray | None = None


class Job(NamedTuple):
    circuits: list[AerCircuit]
    table: list  # the position of each bound angle, with its value in every row


def mirrored(qubits: Iterable[int], width: int) -> list[int]:
    return [width - 1 - qubit for qubit in qubits]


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

    return [
        Step(s.name, [circuit.find_bit(q).index for q in s.qubits], [*map(linear, s.params)])
        for s in circuit.data
    ]


def bound_job(
    steps: Sequence[Step], angles: np.ndarray, width: int, start: np.ndarray | None
) -> Job:
    """One circuit, bound to each row."""
    circuit, table = _blank(width, start), []
    for position, (name, wires, own, matrix) in enumerate(steps, int(start is not None)):
        if matrix is not None:
            circuit.superop(wires, matrix, -1, None)
            continue
        circuit.gate(name, wires, [constant for *_, constant in own], [], -1, None, name)
        table += [
            [(position, place), (angles[:, slot] * multiple + constant).tolist()]
            for place, (slot, multiple, constant) in enumerate(own)
            if slot >= 0
        ]
    return Job([circuit], table)


def fused_job(
    parts: Sequence[Fused], angles: np.ndarray, width: int, start: np.ndarray | None
) -> Job:
    """A circuit of matrices for each row."""
    circuits = [_blank(width, start) for _ in angles]
    wires = [mirrored(part.qubits[::-1], width) for part in parts]
    for circuit, matrices in zip(circuits, row_matrices(parts, angles), strict=True):
        for own, matrix in zip(wires, matrices, strict=True):
            if matrix.ndim == 1:
                circuit.diagonal(own, matrix.tolist(), -1, "diagonal")
            elif len(matrix) == 2 ** len(own):
                circuit.unitary(own, matrix, -1, None, "unitary")
            else:  # Aer lays a density matrix out by columns, which is its conjugate by rows
                circuit.superop(own, matrix.conj(), -1, None)
    return Job(circuits, [])


def _blank(width: int, start: np.ndarray | None) -> AerCircuit:
    """A circuit that starts from |0...0>, or from diag(`start`): Aer's engine takes any matrix."""
    circuit = AerCircuit()
    circuit.num_qubits, circuit.num_memory, circuit.circ_id = width, 0, 0
    if start is not None:
        circuit.set_density_matrix(range(width), [np.diag(start.astype(complex))])
    return circuit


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
