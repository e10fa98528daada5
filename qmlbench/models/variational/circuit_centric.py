"""The circuit-centric classifier of Schuld et al. 2020."""

from pydantic import Field

from qmlbench.circuits.ansatzes import entangling
from qmlbench.circuits.encodings.amplitude import Amplitude
from qmlbench.models.base import Run, Scaling
from qmlbench.models.variational.base import PUBLISHED_RATES, Layers, Preset
from qmlbench.models.variational.heads import Head
from qmlbench.models.variational.losses import squared
from qmlbench.models.variational.network import Network


class CircuitCentric(Preset):
    """c amplitude-encoded copies of x, padded with 2⁻ᵏ; L CNOT entangling layers; ⟨Z₀⟩ + b."""

    space = {"learning_rate": PUBLISHED_RATES, "copies": [1, 2, 3], "layers": [1, 5, 10]}

    kind: str = "circuit_centric"
    copies: int = Field(2, ge=1, le=100)
    """The number of copies, c."""
    layers: Layers = 5
    """The number of layers, L."""
    scaling: Scaling = "none"
    """As published, the features are not rescaled."""

    def qubits(self, run: Run) -> int:
        return Amplitude(copies=self.copies).num_qubits(run.features)

    def definition(self, run: Run) -> Network:
        encoding = self.encoded(Amplitude(copies=self.copies, pad="uniform"), run)
        template = self.stacked(encoding.template, entangling, self.layers)
        return Network(template, [{"Z": 1.0}], Head(squared, bias=True), encoding.values)
