"""What identifies a paid measurement. These keys must come out the same in every release."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qmlbench.circuits.template import ROTATIONS, Gate, Template
from qmlbench.core.hashing import digest
from qmlbench.core.seeds import Ids

_STEP = 2.0**-20  # radians: far finer than any device can set an angle
_SLACK = 1e-10  # far more than two maths libraries disagree by


@dataclass(frozen=True)
class Order:
    """Measurements of all the qubits of one circuit, a row of angles and a draw id for each."""

    device: str
    template: Template
    angles: np.ndarray  # (rows, slots)
    shots: int
    draws: Ids

    @cached_property
    def gates(self) -> list[Gate]:
        """Sorted by layer, then qubit, so that the order in which they were written is moot."""
        depth = [0] * self.template.num_qubits
        placed = []
        for gate in self.template.gates:
            layer = 1 + max(depth[qubit] for qubit in gate.qubits)
            for qubit in gate.qubits:
                depth[qubit] = layer
            placed.append((layer, min(gate.qubits), gate))
        return [gate for *_, gate in sorted(placed)]

    @cached_property
    def circuit(self) -> dict:
        gates = [[gate.name, *map(int, gate.qubits)] for gate in self.gates]
        return {"qubits": self.template.num_qubits, "gates": gates}

    @cached_property
    def rotations(self) -> np.ndarray:
        """(rows, rotations): the angle of each rotation in `gates`, constant ones included."""
        rotations = [gate for gate in self.gates if gate.name in ROTATIONS]
        turned = np.empty((len(self.draws), len(rotations)))
        for column, gate in zip(turned.T, rotations, strict=True):
            column[:] = gate.angle if gate.slot < 0 else gate.sign * self.angles[:, gate.slot]
        return turned

    @cached_property
    def keys(self) -> list[list[str]]:
        """Each row's key, then the key it has if an angle on a rounding edge fell the other way."""
        nudge = np.sign(self.rotations) * _SLACK
        roundings = [
            np.rint((self.rotations + k * nudge) / _STEP).astype("<i8") for k in (0, -1, 1)
        ]
        shared = digest(self.device, self.circuit, int(self.shots)).encode()
        return [
            [
                hashlib.sha256(shared + draw.to_bytes(8, "little") + steps).hexdigest()[:32]
                for steps in dict.fromkeys(rounding[row].tobytes() for rounding in roundings)
            ]
            for row, draw in enumerate(self.draws.tolist())
        ]

    def describe(self, rows: list[int]) -> dict:
        """Everything that the keys of `rows` hash, for the store."""
        return {
            "device": self.device,
            **self.circuit,
            "shots": self.shots,
            "draws": [str(draw) for draw in self.draws[rows]],  # JSON numbers stop at 2**53
            "angles": self.rotations[rows].tolist(),
        }
