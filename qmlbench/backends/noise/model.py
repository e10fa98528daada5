"""Which channel follows each gate of a compiled circuit."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from qmlbench.backends.batch import batch_of
from qmlbench.backends.noise.spec import Noise
from qmlbench.circuits.compiling import elementary
from qmlbench.circuits.template import Template


@dataclass(frozen=True)
class NoiseModel:
    settings: Noise

    def compile(self, template: Template) -> tuple[Template, tuple[int, ...]]:
        """The circuit that noise acts on, and the wire on which each qubit ends."""
        return _compile(self.settings, template)

    def channels(self, compiled: Template) -> np.ndarray:
        return _channels(self.settings, compiled)

    def confusion(self, width: int) -> np.ndarray:
        up, down = self.settings.flips
        return np.array([[[1 - up, down], [up, 1 - down]]] * width)


@lru_cache(maxsize=256)
def _compile(noise: Noise, template: Template) -> tuple[Template, tuple[int, ...]]:
    noise.check_touches(batch_of(template, 1, None))
    compiled = replace(template, gates=tuple(elementary(template.gates)))
    return compiled, tuple(range(template.num_qubits))


@lru_cache(maxsize=256)
def _channels(noise: Noise, compiled: Template) -> np.ndarray:
    damping = [noise.amplitude_damping, noise.phase_damping]
    rows = {1: [noise.one_qubit, *damping, 0, 0], 2: [noise.two_qubit, *damping, *damping]}
    return np.array([rows[len(gate.qubits)] for gate in compiled.gates]).reshape(-1, 5)
