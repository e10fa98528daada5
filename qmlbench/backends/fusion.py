"""Fusing neighbouring gates, and their noise, into a few small matrices for a library to apply.

The matrices of gates and channels are the library's own. A matrix's first qubit is the most
significant bit of its index, and a superoperator acts on a density matrix laid out row by row.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial, reduce
from typing import NamedTuple

import numpy as np

from qmlbench.backends.noise.model import NoiseModel
from qmlbench.circuits.template import Gate, Template

_DIAGONAL = frozenset({"rz", "rzz", "cz", "z", "s", "sdg", "t", "tdg"})
_CHUNK_NUMBERS = 2**20  # entries of the factors of the rows in hand


class Library(NamedTuple):
    matrix: Callable[[str, float], np.ndarray]  # of a gate's name and angle
    channel: Callable[..., np.ndarray]  # of a gate's width and its row of `NoiseModel.channels`
    dense_qubits: int  # the widest unitary that is worth handing over
    diagonal_qubits: int  # the same for a diagonal, or 0 if the library takes none
    noisy_gate: Callable[..., np.ndarray] | None = None  # replaces both: of name, qubits and angle


class Fused(NamedTuple):
    """A product of factors A + zB + z̄C, the first acting first, with z = exp(i angle)."""

    qubits: tuple[int, ...]
    slots: list[int]  # the angle of each factor, or none if there is only a constant A
    terms: np.ndarray  # (factors, 3, size, size), or (factors, 3, size) for a diagonal

    def matrices(self, powers: np.ndarray) -> Sequence[np.ndarray]:
        """(slots, rows, 3) values of 1, z and z̄ -> the matrix of each row."""
        rows, (count, _, *shape) = powers.shape[1], self.terms.shape
        if not self.slots:
            return [self.terms[0, 0]] * rows
        # A product for each row, so that no row's rounding depends on the rows beside it.
        factors = powers[self.slots, :, None] @ self.terms.reshape(count, 1, 3, -1)
        product = np.multiply if len(shape) == 1 else np.matmul
        return reduce(product, factors.reshape(count, rows, *shape)[::-1])


def row_matrices(circuit: Sequence[Fused], angles: np.ndarray) -> Iterator[list[np.ndarray]]:
    """The matrices of `circuit` for each row of angles."""
    step = 1 + _CHUNK_NUMBERS // (1 + sum(part.terms[:, 0].size for part in circuit))
    for first in range(0, len(angles), step):
        z = np.exp(1j * angles[first : first + step].T)
        powers = np.stack([np.ones_like(z), z, z.conj()], axis=2)
        found = [part.matrices(powers) for part in circuit]
        yield from ([matrices[row] for matrices in found] for row in range(z.shape[1]))


def _fused(
    template: Template, library: Library, noise: NoiseModel | None, backwards: bool = False
) -> list[Fused]:
    """Unitaries up to a phase, or with `noise` superoperators, or `backwards` their adjoints."""
    if backwards:
        return [_adjoint(part) for part in reversed(fused(template, library, noise))]
    rates = [tuple(row) for row in noise.channels(template).tolist()] if noise else []
    # Gates are never fused across all the qubits, which would leave the library nothing to do.
    widest = min(2 if noise else library.dense_qubits, template.num_qubits - 1)
    circuit = []
    for group in _groups(template.gates, widest, 0 if noise else library.diagonal_qubits // 2):
        qubits = tuple(sorted(group.qubits))
        slots: list[int] = []
        factors: list[np.ndarray] = []
        product = np.multiply if group.is_diagonal else np.matmul
        for number in group.members:
            gate = template.gates[number]
            like = gate._replace(slot=min(gate.slot, 0))
            own = rates[number] if noise else None
            terms = _terms(like, qubits, group.is_diagonal, library, own)
            if factors and gate.slot < 0:
                factors[-1] = product(terms[0], factors[-1])
            elif factors and not slots:
                factors[-1] = product(terms, factors[-1][0])
            else:
                factors.append(terms)
            slots += [gate.slot] * (gate.slot >= 0)
        circuit.append(Fused(qubits, slots, np.array(factors)))
    return circuit


fused: Callable[..., list[Fused]] = lru_cache(maxsize=32)(_fused)


def _adjoint(part: Fused) -> Fused:
    terms = part.terms[::-1, [0, 2, 1]].conj().swapaxes(2, 3)
    return Fused(part.qubits, part.slots[::-1], terms.copy())


@dataclass(eq=False)
class _Group:
    level: int  # groups run by level; those of one level commute
    is_diagonal: bool
    qubits: set[int] = field(default_factory=set)
    members: list[int] = field(default_factory=list)


def _groups(gates: Sequence[Gate], widest: int, band: int) -> list[_Group]:
    """Neighbours on up to `widest` qubits, and diagonal gates within two bands of `band` qubits."""
    groups: dict[object, _Group] = {}
    last: dict[int, _Group] = {}
    floor: dict[int, int] = {}  # the level of each qubit's last group that is not diagonal
    for number, gate in enumerate(gates):
        before = list(dict.fromkeys(last[qubit] for qubit in gate.qubits if qubit in last))
        movable = [g for g in before if not g.is_diagonal and len(g.qubits) <= widest]
        if len(before) == 1 and movable and before[0].qubits.issuperset(gate.qubits):
            group = before[0]
        elif band and gate.name in _DIAGONAL:
            level = 1 + max(floor.get(qubit, 0) for qubit in gate.qubits)
            a, b = gate.qubits[0] // band, gate.qubits[-1] // band
            key = level, frozenset((a, b if a != b else a ^ 1))
            group = groups.setdefault(key, _Group(level, True))
            last |= {q: group for q in gate.qubits if q not in last or last[q].level < level}
        else:
            group = _Group(1, False, set(gate.qubits))
            for other in sorted(before, key=lambda other: len(other.qubits)):
                is_open = other in movable and all(last[qubit] is other for qubit in other.qubits)
                if joins := is_open and len(group.qubits | other.qubits) <= widest:
                    group.qubits |= other.qubits
                    group.members += groups.pop(other).members
                group.level = max(group.level, other.level + (not joins))
            groups[group] = group
            last |= dict.fromkeys(group.qubits, group)
            floor |= dict.fromkeys(group.qubits, group.level)
        group.qubits.update(gate.qubits)
        group.members.append(number)
    return sorted(groups.values(), key=lambda group: group.level)


@lru_cache(maxsize=1024)
def _terms(
    gate: Gate,
    qubits: tuple[int, ...],
    is_diagonal: bool,
    library: Library,
    rates: tuple[float, ...] | None,
) -> np.ndarray:
    """A, B and C of one gate and its noise, as matrices on all of `qubits`."""
    operator = partial(_operator, gate, library, rates)
    if gate.slot < 0:
        terms = np.multiply.outer([1 + 0j, 0, 0], operator(gate.angle))
    else:  # a Fourier transform of three samples
        samples = [operator(gate.sign * 2 * np.pi * k / 3) for k in range(3)]
        terms = np.fft.fft(samples, axis=0, norm="forward")
    wires, width = [qubits.index(qubit) for qubit in gate.qubits], len(qubits)
    if rates:
        wires, width = [*wires, *(wire + width for wire in wires)], 2 * width
    index = np.arange(2**width)
    local = reduce(
        lambda high, wire: 2 * high + (index >> (width - 1 - wire) & 1), wires, 0 * index
    )
    if is_diagonal:
        return terms[:, local, local]
    rest = index & ~sum(1 << (width - 1 - wire) for wire in wires)
    return terms[:, local[:, None], local] * (rest[:, None] == rest)


def _operator(
    gate: Gate, library: Library, rates: tuple[float, ...] | None, angle: float
) -> np.ndarray:
    if library.noisy_gate:
        return library.noisy_gate(gate.name, gate.qubits, angle)
    unitary = library.matrix(gate.name, angle)
    if rates:
        return library.channel(len(gate.qubits), *rates) @ np.kron(unitary, unitary.conj())
    return unitary * np.exp(0.5j * gate.sign * angle)  # with this phase, a rotation is A + zB
