"""The data re-uploading classifier of Pérez-Salinas et al. 2020."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from qmlbench.circuits.ansatzes import blank, rot, symbols
from qmlbench.models.base import Run
from qmlbench.models.variational.base import PUBLISHED_RATES, Layers, Preset
from qmlbench.models.variational.heads import Head
from qmlbench.models.variational.losses import squared
from qmlbench.models.variational.network import Network, Start
from qmlbench.models.variational.observables import z_on_each

_SIDES = np.array([-0.5, 0.5])[:, None, None]  # of each class: p = 1/2 + side · ⟨Z⟩


class DataReuploading(Preset):
    """⌈d/3⌉ qubits: L × [Rot(w∘x), Rot(θ), CZ on even or odd pairs], and a last Rot(w∘x + θ)."""

    space = {
        "learning_rate": PUBLISHED_RATES,
        "layers": [1, 5, 10, 15],
        "readout": ["one", "half", "all"],
        "scale": [0.5, 1.0, 2.0],
    }

    kind: str = "data_reuploading"
    layers: Layers = 5
    """The number of layers, L."""
    readout: Literal["one", "half", "all"] = "one"
    """How many qubits are measured. The score is their mean ⟨Z⟩."""

    def qubits(self, run: Run) -> int:
        return -(-run.features // 3)

    def definition(self, run: Run) -> Network:
        n, layers = self.qubits(run), self.layers
        circuit, x = blank(n), symbols("x", run.features)
        w, theta = symbols("w", layers + 1, len(x)), symbols("θ", layers + 1, 3 * n)
        thirds = [slice(3 * qubit, 3 * qubit + 3) for qubit in range(n)]
        for layer in range(layers):
            for qubit, third in enumerate(thirds):
                rot(circuit, w[layer, third] * x[third], qubit)
                rot(circuit, theta[layer, third], qubit)
            for qubit in range(layer % 2, n - 1, 2):
                circuit.cz(qubit, qubit + 1)
        theta[-1, : len(x)] += w[-1] * x
        for qubit, third in enumerate(thirds):
            rot(circuit, theta[-1, third], qubit)

        read = {"one": 1, "half": max(1, n // 2), "all": n}[self.readout]
        starts = {"w": Start(size=1.0), "θ": Start(size=1.0)}
        head = WeightedFidelities(squared, inputs=read)
        return Network(self.lowered(circuit), z_on_each(read), head, starts=starts)


@dataclass(frozen=True)
class WeightedFidelities(Head):
    """The loss ½ Σ (α_cq p_cq − 1[y = c])² over classes c and qubits q, with α trained from 1."""

    @property
    def size(self) -> int:
        return 2 * self.inputs

    def start(self, rng: np.random.Generator) -> np.ndarray:
        return np.ones(self.size)

    def scores(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return values.mean(axis=1, keepdims=True)

    def differentiate(
        self, values: np.ndarray, weights: np.ndarray, targets: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        alpha, fidelities = weights.reshape(2, 1, -1), 0.5 + _SIDES * values
        errors = alpha * fidelities - (0.5 + _SIDES * targets)
        by_values = errors * (alpha * _SIDES)
        by_alpha = (errors * fidelities).sum(axis=1)
        return float(np.vdot(errors, errors)) / 2, by_values[0] + by_values[1], by_alpha.ravel()
