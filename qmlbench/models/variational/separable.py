"""The separable variational classifier of Bowles, Ahmed and Schuld 2024."""

from qmlbench.circuits.ansatzes import blank, rot, symbols
from qmlbench.models.base import Run
from qmlbench.models.variational.base import PUBLISHED_RATES, Layers, Preset
from qmlbench.models.variational.heads import Head
from qmlbench.models.variational.losses import cross_entropy
from qmlbench.models.variational.network import Network


class SeparableVariational(Preset):
    """A qubit per feature: L × [Rot, RY(xᵢ)], a last Rot; f = mean ⟨Z⟩; logistic loss on 6f."""

    space = {"learning_rate": PUBLISHED_RATES, "layers": [1, 3, 5, 10], "scale": [0.5, 1.0, 2.0]}

    kind: str = "separable_variational"
    layers: Layers = 3
    """The number of layers, L."""

    def definition(self, run: Run) -> Network:
        d = run.features
        circuit, x, theta = blank(d), symbols("x", d), symbols("θ", d, self.layers + 1, 3)
        for qubit in range(d):
            for layer in range(self.layers):
                rot(circuit, theta[qubit, layer], qubit)
                circuit.ry(x[qubit], qubit)
            rot(circuit, theta[qubit, -1], qubit)
        mean_z = {"I" * qubit + "Z": 1 / d for qubit in range(d)}
        return Network(self.lowered(circuit), [mean_z], Head(cross_entropy, sharpness=6.0))
