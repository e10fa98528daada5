"""The dressed quantum circuit of Mari et al. 2020."""

import numpy as np

from qmlbench.circuits.ansatzes import blank, real, symbols
from qmlbench.models.base import Run, Scaling
from qmlbench.models.variational.base import PUBLISHED_RATES, Layers, Preset
from qmlbench.models.variational.heads import Head
from qmlbench.models.variational.losses import cross_entropy
from qmlbench.models.variational.network import Network, Start
from qmlbench.models.variational.observables import z_on_each


class Dressed(Preset):
    """H, RY((π/2) tanh Wx); L × [RY(θ), CNOT ring]; a linear map of every ⟨Z⟩; cross-entropy."""

    space = {"learning_rate": PUBLISHED_RATES, "layers": [1, 5, 10, 15]}

    kind: str = "dressed"
    layers: Layers = 5
    """The number of layers, L."""
    scaling: Scaling = "standard"
    """As published, each feature has unit variance."""

    def network(self, run: Run) -> Network:
        d = run.features
        circuit = blank(d)
        for qubit, u in enumerate(symbols("W", d, d) @ symbols("x", d)):
            circuit.h(qubit)
            circuit.ry(np.pi / 2 - np.pi / ((2 * u).exp() + 1), qubit)  # Qiskit has no tanh
        template = self.stacked(self.lowered(circuit), real, self.layers)
        head = Head(cross_entropy, inputs=d, outputs=run.classes, matrix=True)
        return Network(template, z_on_each(d), head, starts={"W": Start("normal", 1 / d)})
