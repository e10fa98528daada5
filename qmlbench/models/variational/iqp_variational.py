"""The variational classifier of Havlíček et al. 2019."""

from qmlbench.circuits.ansatzes import ANSATZES
from qmlbench.circuits.encodings.iqp import IQP
from qmlbench.circuits.encodings.spec import Repeats
from qmlbench.models.base import Run
from qmlbench.models.variational.base import PUBLISHED_RATES, Layers, Preset
from qmlbench.models.variational.heads import Head
from qmlbench.models.variational.losses import linear
from qmlbench.models.variational.network import Network


class IQPVariational(Preset):
    """The `iqp` state, L CZ entangling layers, f = ⟨Z₀Z₁⟩ and the loss (1 − y f)/2."""

    space = {
        "learning_rate": PUBLISHED_RATES,
        "repeats": [1, 5, 10],
        "layers": [1, 5, 10, 15],
        "scale": [0.25, 0.5, 1.0],
    }

    kind: str = "iqp_variational"
    repeats: Repeats = 1
    """The encoding's layers, r."""
    layers: Layers = 5
    """The trained layers, L."""

    def definition(self, run: Run) -> Network:
        encoding = self.encoded(IQP(repeats=self.repeats), run)
        template = self.stacked(encoding.template, ANSATZES["entangling_cz"], self.layers)
        return Network(template, [{"ZZ"[: run.features]: 1.0}], Head(linear), encoding.values)
