"""Rewrites a template as rotations of one kind, with no other gates left between them.

A state is taken as a real vector: index v is twice the amplitude's index, plus 1 for its imaginary
part. Every Pauli rotation is then exp(θG), where (Gψ)[v] = (−1)^(mask·v) ψ[v ^ direction].
X, CX and SWAP only relabel the indices, so they change later directions and masks and cost nothing.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from math import pi
from operator import xor
from typing import NamedTuple

from qmlbench.backends.native.bits import dot, extended, orthogonal
from qmlbench.circuits.template import Gate, Template

IMAGINARY = 1
"""The bit of an index that picks the imaginary part: the direction of every diagonal gate."""

_PHASES = {
    "z": pi,
    "cz": pi,
    "ccz": pi,
    "s": pi / 2,
    "sdg": -pi / 2,
    "t": pi / 4,
    "tdg": -pi / 4,
}


class Rotation(NamedTuple):
    """θ is `factor` times column `slot` of the angles, or `factor` alone where `slot` is -1."""

    direction: int
    mask: int
    slot: int
    factor: float


class Group(NamedTuple):
    """Rotations in one direction, which all commute: {mask: {slot: factor}}."""

    direction: int
    terms: dict[int, dict[int, float]]

    def commutes(self, direction: int, mask: int) -> bool:
        sign = dot(mask, self.direction)
        for own in self.terms:  # noqa: SIM110 - as in `orthogonal`
            if (own & direction).bit_count() & 1 != sign:
                return False
        return True

    def add(self, mask: int, slot: int, factor: float) -> None:
        factors = self.terms.setdefault(mask, {})
        if total := factors.pop(slot, 0.0) + factor:
            factors[slot] = total
        elif not factors:
            del self.terms[mask]


def rewrite(template: Template, measured: Sequence[int] | None) -> tuple[list[Group], int]:
    """Groups that act on index 0, and the amplitude index to XOR into every result.

    With `measured`, those qubits become the highest bits, and whatever cannot change their
    probabilities is left out.
    """
    n = template.num_qubits
    order = [*(measured or ()), *(q for q in range(n) if q not in (measured or ()))]
    rotations, origin = _relabel(template, order)
    if measured is not None:
        rotations = _light_cone(rotations, [1 << (n - i) for i in range(len(measured))])
    return _grouped(rotations[::-1], origin, lookback=4 * n + 8), origin >> 1


def _simpler(gate: Gate) -> Iterator[Gate]:
    """The gate as x, cx, swap, ry, rxx, ryy and rz, which here takes any number of qubits."""
    name, qubits = gate.name, gate.qubits
    if name in _PHASES:
        for size in range(len(qubits) + 1):
            angle = -2 * _PHASES[name] * (-1) ** size / 2 ** len(qubits)
            yield from (Gate("rz", some, angle=angle) for some in combinations(qubits, size))
    elif name == "h":
        yield from (Gate("ry", qubits, angle=pi / 2), Gate("x", qubits))
    elif name == "y":
        yield from (*_simpler(Gate("z", qubits)), Gate("x", qubits))
    elif name == "rx":
        # The quarter turns join their neighbours' phase tables, and ry is the cheapest rotation.
        turn = Gate("rz", qubits, angle=pi / 2)
        yield from (turn, gate._replace(name="ry"), turn.inverse())
    elif name == "cswap":
        flip, h = Gate("cx", (qubits[2], qubits[1])), list(_simpler(Gate("h", qubits[2:])))
        yield from (flip, *h, *_simpler(Gate("ccz", qubits)), *h, flip)
    else:
        yield gate


def _relabel(template: Template, order: list[int]) -> tuple[list[Rotation], int]:
    """The rotations, last first, and the index of |0...0>, in the labels that hold at the end.

    At each moment qubit q reads mask[q]·v ^ flipped[q], and direction[q] flips it alone.
    """
    direction = {q: 1 << (len(order) - i) for i, q in enumerate(order)}
    mask = dict(direction)
    flipped = dict.fromkeys(order, 0)
    rotations = []
    gates = [simple for gate in template.gates for simple in _simpler(gate)]
    for name, qubits, slot, angle, sign in reversed(gates):
        if name == "x":
            flipped[qubits[0]] ^= 1
        elif name == "cx":
            control, target = qubits
            direction[control] ^= direction[target]
            mask[target] ^= mask[control]
            flipped[target] ^= flipped[control]
        elif name == "swap":
            a, b = qubits
            for labels in (direction, mask, flipped):
                labels[a], labels[b] = labels[b], labels[a]
        else:
            # A Pauli string is X on `moves` and Z on `reads`; each Y is both, and a factor i.
            moves = reads = 0 if name == "ry" else IMAGINARY
            negative = int(name in ("ry", "ryy"))
            for q in qubits:
                if name[1] != "z":
                    moves ^= direction[q]
                if name[1] != "x":
                    reads ^= mask[q]
                    negative ^= flipped[q]
            factor = (sign if slot >= 0 else angle) * (-0.5 if negative else 0.5)
            rotations.append(Rotation(moves, reads, slot, factor))
    return rotations, reduce(xor, (direction[q] for q in order if flipped[q]), 0)


def _light_cone(rotations: list[Rotation], masks: list[int]) -> list[Rotation]:
    """Of rotations given last first, drop those that commute with all that follows them."""
    masks, kept = sorted(masks), []
    directions: list[int] = []
    for rotation in rotations:
        direction, mask = rotation.direction & ~IMAGINARY, rotation.mask & ~IMAGINARY
        if not (orthogonal(direction, masks) and orthogonal(mask, directions)):
            masks, directions = extended(masks, mask), extended(directions, direction)
            kept.append(rotation)
    return kept


def _grouped(rotations: list[Rotation], origin: int, lookback: int) -> list[Group]:
    """Move each rotation as early as it commutes, into a group of its direction if it meets one."""
    groups: list[Group] = []
    reached: list[int] = []
    phase = 0.0
    for direction, mask, slot, factor in rotations:
        factor *= -1 if dot(mask, origin) else 1
        if direction != IMAGINARY:
            reached = extended(reached, direction & ~IMAGINARY)
        elif orthogonal(mask, reached):
            phase += factor if slot < 0 else 0
            continue
        home, place = None, len(groups)
        for group in groups[: -lookback - 1 : -1]:
            if group.direction == direction:
                home = group
            elif not group.commutes(direction, mask):
                break
            place -= 1
        if home is None:
            home = Group(direction, {})
            groups.insert(place, home)
        home.add(mask, slot, factor)
    groups = [group for group in groups if group.terms]
    # The constant phase is free inside a table, and keeps the states of real circuits real.
    if diagonal := next((group for group in groups if group.direction == IMAGINARY), None):
        diagonal.add(IMAGINARY, -1, phase)
    return groups
