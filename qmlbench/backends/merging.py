"""Shortening a noiseless circuit whose angles Aer binds, since its time goes by the gate."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from qmlbench.circuits.template import Gate, Template

_X, _Y, _Z = np.eye(3)
# Every one-qubit gate is a turn about an axis: by its angle, plus this much.
_TURNS = {
    "rx": (_X, 0.0),
    "ry": (_Y, 0.0),
    "rz": (_Z, 0.0),
    "x": (_X, np.pi),
    "y": (_Y, np.pi),
    "z": (_Z, np.pi),
    "h": ((_X + _Z) / np.sqrt(2), np.pi),
    "s": (_Z, np.pi / 2),
    "sdg": (_Z, -np.pi / 2),
    "t": (_Z, np.pi / 4),
    "tdg": (_Z, -np.pi / 4),
}
_LONGEST_RUN = 6  # runs are padded to one length, so a long one would slow all the others


class Merged(NamedTuple):
    """`gates` may hold Qiskit's `u`, whose three angles start at column `slot`."""

    gates: tuple[Gate, ...]
    runs: np.ndarray  # (u gates, length, 6): each part's axis, constant angle, slot and sign

    def angles(self, angles: np.ndarray) -> np.ndarray:
        """(rows, slots) -> the same, then θ, φ and λ of each `u`."""
        if not len(self.runs):
            return angles
        padded = np.hstack([angles, np.zeros((len(angles), 1))])  # slot -1 reads the zeros
        a, b = np.ones(1, complex), np.zeros(1, complex)  # the first column of each product
        for x, y, z, constant, slot, sign in self.runs.transpose(1, 2, 0):
            half = (constant + sign * padded[:, slot.astype(int)]) / 2
            sine = np.sin(half)
            c, d = np.cos(half) - 1j * z * sine, (y - 1j * x) * sine
            a, b = c * a - d.conj() * b, d * a + c.conj() * b
        alpha, beta = np.angle(a), np.angle(b)
        euler = np.stack([2 * np.arctan2(abs(b), abs(a)), beta - alpha, -beta - alpha], axis=2)
        return np.hstack([angles, euler.reshape(len(angles), -1)])


@lru_cache(maxsize=256)
def merged(template: Template) -> Merged:
    """The same circuit with each run of one-qubit gates as one `u`."""
    groups: list[list[Gate]] = []
    latest: dict[int, list[Gate]] = {}
    for gate in template.gates:
        run = latest.get(gate.qubits[0], [])
        if gate.name in _TURNS and 0 < len(run) < _LONGEST_RUN and run[0].name in _TURNS:
            run.append(gate)
        else:
            groups.append([gate])
            latest |= dict.fromkeys(gate.qubits, groups[-1])
    runs = np.zeros((sum(len(g) > 1 for g in groups), max(map(len, groups), default=0), 6))
    runs[..., 4] = -1
    gates, done = [], 0
    for group in groups:
        if len(group) == 1:
            gates += group
            continue
        for place, (name, _, slot, angle, sign) in enumerate(group):
            axis, turn = _TURNS[name]
            runs[done, place] = *axis, turn + (angle if slot < 0 else 0), slot, sign
        gates.append(Gate("u", group[0].qubits, template.num_slots + 3 * done))
        done += 1
    return Merged(tuple(gates), runs)
