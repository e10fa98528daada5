"""The circuit that noise acts on, and the channel that follows each of its gates."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import Protocol

import numpy as np

from qmlbench.backends.batch import batch_of
from qmlbench.backends.noise.calibration import Calibration, best_qubits, read_calibration
from qmlbench.backends.noise.spec import Noise
from qmlbench.circuits.compiling import elementary, in_elementary_gates
from qmlbench.circuits.template import Template
from qmlbench.core.ledger import unmetered

_FRAME_CHANGES = frozenset({"rz", "z", "s", "sdg", "t", "tdg"})  # a QPU plays no pulse for these


class NoiseModel(Protocol):
    """A channel depends only on its gate and wires, so compiled circuits can be joined freely."""

    def compile(self, template: Template) -> tuple[Template, tuple[int, ...]]:
        """The template in one-qubit gates, cx and cz, and the wire on which each qubit ends."""

    def channels(self, compiled: Template) -> np.ndarray:
        """(gates, 5) rates: depolarising, then amplitude and phase damping of each qubit."""

    def confusion(self, width: int) -> np.ndarray:
        """(width, 2, 2): each wire's chance of [the bit read, the true bit]."""


def noise_model(settings: Noise) -> NoiseModel:
    if settings.calibration:
        return DeviceNoise(read_calibration(settings.calibration))
    return UniformNoise(settings)


# The models are hashable values, so the caches on their methods also serve a reopened backend.
# ruff: noqa: B019


@dataclass(frozen=True)
class UniformNoise:
    """The same rates on every qubit, all of them coupled."""

    rates: Noise

    @lru_cache(maxsize=256)
    def compile(self, template: Template) -> tuple[Template, tuple[int, ...]]:
        self.rates.check_touches(batch_of(template, 1, None))
        return in_elementary_gates(template), tuple(range(template.num_qubits))

    @lru_cache(maxsize=256)
    def channels(self, compiled: Template) -> np.ndarray:
        one_qubit, two_qubit, *damping = self.rates.gate_rates
        rows = {1: [one_qubit, *damping, 0.0, 0.0], 2: [two_qubit, *damping, *damping]}
        return np.array([rows[len(gate.qubits)] for gate in compiled.gates]).reshape(-1, 5)

    def confusion(self, width: int) -> np.ndarray:
        return _confusion([self.rates.flips] * width)


@dataclass(frozen=True)
class DeviceNoise:
    """A calibrated device's best qubits as the wires. Its fidelities include decay during gates."""

    device: Calibration

    @lru_cache(maxsize=256)
    def compile(self, template: Template) -> tuple[Template, tuple[int, ...]]:
        width, gates = template.num_qubits, list(elementary(template.gates))
        couplers, ends = self._couplers(width), tuple(range(width))
        if any(len(gate.qubits) == 2 and _ordered(gate.qubits) not in couplers for gate in gates):
            with unmetered():
                from qmlbench.backends.noise.routing import route

                gates, ends = route(gates, width, list(couplers))
        return replace(template, gates=tuple(elementary(gates))), ends

    @lru_cache(maxsize=256)
    def channels(self, compiled: Template) -> np.ndarray:
        names = best_qubits(self.device, compiled.num_qubits)
        couplers = self._couplers(compiled.num_qubits)
        channels = np.zeros((len(compiled.gates), 5))
        for row, gate in zip(channels, compiled.gates, strict=True):
            if len(gate.qubits) == 2:
                row[0] = couplers[_ordered(gate.qubits)]
            elif gate.name not in _FRAME_CHANGES:
                row[0] = self.device.one_qubit[names[gate.qubits[0]]]
        return channels

    def confusion(self, width: int) -> np.ndarray:
        return _confusion([self.device.flips[name] for name in best_qubits(self.device, width)])

    def _couplers(self, width: int) -> dict[tuple[int, int], float]:
        names, rates = best_qubits(self.device, width), self.device.two_qubit
        pairs = {(a, b): frozenset((names[a], names[b])) for a, b in combinations(range(width), 2)}
        return {wires: rates[pair] for wires, pair in pairs.items() if pair in rates}


def _ordered(pair: tuple[int, ...]) -> tuple[int, int]:
    return min(pair), max(pair)


def _confusion(flips: list[tuple[float, float]]) -> np.ndarray:
    return np.array([[[1 - up, down], [up, 1 - down]] for up, down in flips])
