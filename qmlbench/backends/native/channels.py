"""Compiles a noisy circuit into operations on the Pauli coefficients of a density matrix.

The coefficients are real, and each qubit is two bits of their index: I, Z, X, Y. All that happens
to a qubit between its two-qubit gates is one *turn*, a 4 × 4 matrix built from a chain of *links*.
CX and CZ only swap coefficients in pairs, and depolarising scales them. A *stage* holds
operations on a few qubits, which run in cache for each setting of the others.
"""

from collections.abc import Iterator
from functools import cache, lru_cache, reduce
from math import cos, sin, sqrt

import numpy as np

from qmlbench.backends.native.program import check_gates, record
from qmlbench.circuits.template import Gate, Template

STAGE_QUBITS = 5
TURN, CX, CZ = range(3)

STAGE = record("first_operation last_operation others")
# `a` and `b` are the index's steps for its qubits; `free` is the rest of the stage's bits.
OPERATION = record("kind a b free first_link last_link", kept=np.float64)
# Rotate coefficient `source` towards `target` by the angle in `slot`, if any, then apply `matrix`.
LINK = record("slot source target", matrix=(np.float64, (4, 4)))

_PAULIS = np.array([[[1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]]])
_PLANES = {"rx": (3, 1), "ry": (1, 2), "rz": (2, 3)}
_UNITARIES = {
    "h": (_PAULIS[1] + _PAULIS[2]) / sqrt(2),
    **dict(zip("zxy", _PAULIS[1:], strict=True)),
    "s": np.diag([1, 1j]),
    "sdg": np.diag([1, -1j]),
    "t": np.diag([1, (1 + 1j) / sqrt(2)]),
    "tdg": np.diag([1, (1 - 1j) / sqrt(2)]),
}

# What acts on some qubits: a slotted rotation, a constant 4 × 4 matrix, or (kind, share kept).
Event = tuple[tuple[int, ...], Gate | np.ndarray | tuple[int, float]]


def _transfer(unitary: np.ndarray) -> np.ndarray:
    """Entry (p, q) is the coefficient of Pauli p in U q U†."""
    width = len(unitary).bit_length() - 1
    paulis = reduce(np.kron, [_PAULIS] * width)
    images = unitary @ paulis @ unitary.conj().T
    return np.einsum("pij,qji->pq", paulis, images).real / len(unitary)


def _swaps(unitary: np.ndarray) -> list[tuple[int, int, int]]:
    transfer = np.triu(_transfer(unitary)).round().astype(int)
    return [(p, q, transfer[p, q]) for p, q in zip(*transfer.nonzero(), strict=True) if q]


SWAPS = np.array([_swaps(np.eye(4)[[0, 1, 3, 2]]), _swaps(np.diag([1, 1, 1, -1]))])
"""For CX and CZ: two-qubit Paulis that trade places, or stay, and their sign. II is left out."""


@cache
def _fixed_transfer(name: str) -> np.ndarray:
    return _transfer(_UNITARIES[name])


def _events(template: Template, channels: np.ndarray) -> Iterator[Event]:
    for gate, (depolarising, *damping) in zip(template.gates, channels.tolist(), strict=True):
        qubits, kept = gate.qubits, 1 - depolarising
        if len(qubits) > 1:
            yield qubits, ({"cx": CX, "cz": CZ}[gate.name], kept)
            kept = 1.0
        elif gate.slot >= 0:
            yield qubits, gate
        elif gate.name in _PLANES:
            matrix, plane = np.eye(4), np.ix_(*[_PLANES[gate.name]] * 2)
            matrix[plane] = [
                [cos(gate.angle), -sin(gate.angle)],
                [sin(gate.angle), cos(gate.angle)],
            ]
            yield qubits, matrix
        else:
            yield qubits, _fixed_transfer(gate.name)
        for qubit, decay, dephasing in zip(qubits, damping[::2], damping[1::2], strict=False):
            if kept != 1 or decay or dephasing:
                coherence = kept * sqrt((1 - decay) * (1 - dephasing))
                matrix = np.diag([1, kept * (1 - decay), coherence, coherence])
                matrix[1, 0] = decay
                yield (qubit,), matrix


def _operations(events: list[Event], backwards: bool) -> Iterator[tuple[tuple, int, float, list]]:
    """(qubits, kind, share kept, links), with each turn put off until it is needed."""
    chains: dict[int, list[tuple]] = {}
    for qubits, event in reversed(events) if backwards else events:
        if isinstance(event, Gate):
            plane = _PLANES[event.name][:: -event.sign if backwards else event.sign]
            chains.setdefault(qubits[0], []).append((event.slot, *plane, np.eye(4)))
        elif isinstance(event, np.ndarray):
            chain = chains.setdefault(qubits[0], [(-1, 0, 0, np.eye(4))])
            chain[-1] = (*chain[-1][:3], (event.T if backwards else event) @ chain[-1][3])
        else:
            yield from (((q,), TURN, 1.0, chains.pop(q)) for q in qubits if q in chains)
            yield qubits, *event, []
    yield from (((qubit,), TURN, 1.0, chain) for qubit, chain in chains.items())


@lru_cache(maxsize=32)
def compile_noisy(
    template: Template, channels: bytes, backwards: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Stages, operations and links of the circuit, or with `backwards` of its transpose."""
    check_gates(template)
    n = template.num_qubits
    events = list(_events(template, np.frombuffer(channels).reshape(-1, 5)))
    queue = list(_operations(events, backwards))[::-1]
    step = {qubit: 4 ** (n - 1 - qubit) for qubit in range(n)}
    stages: list[tuple] = []
    operations: list[tuple] = []
    links: list[tuple] = []
    live = sum(step.values())  # Until a qubit is touched, only its I and Z can be other than 0.
    while queue:
        members, inside = _next_stage(queue, n)
        bits, first = 3 * sum(step[qubit] for qubit in inside), len(operations)
        for qubits, kind, kept, chain in members:
            own = 3 * sum(step[qubit] for qubit in qubits)
            live |= own
            a, b, stop = step[qubits[0]], step[qubits[-1]], len(links) + len(chain)
            operations.append((kind, a, b, live & bits & ~own, len(links), stop, kept))
            links += chain
        stages.append((first, len(operations), live & ~bits))
    return np.array(stages, STAGE), np.array(operations, OPERATION), np.array(links, LINK)


def _next_stage(queue: list[tuple], n: int) -> tuple[list[tuple], set[int]]:
    """Pop operations while their qubits fit a stage, passing over any that have to wait."""
    members: list[tuple] = []
    waiting: list[tuple] = []
    inside: set[int] = set()
    blocked: set[int] = set()
    while queue and len(blocked) < n and len(waiting) < 16 * n:
        operation = queue.pop()
        if blocked.isdisjoint(operation[0]) and len(inside | set(operation[0])) <= STAGE_QUBITS:
            inside.update(operation[0])
            members.append(operation)
        else:
            blocked.update(operation[0])
            waiting.append(operation)
    queue += reversed(waiting)
    return members, inside
