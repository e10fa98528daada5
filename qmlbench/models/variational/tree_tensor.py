"""The tree tensor network classifier of Zhang et al. 2020."""

from qmlbench.circuits.ansatzes import tree
from qmlbench.circuits.encodings.amplitude import Amplitude
from qmlbench.models.base import Run, Scaling
from qmlbench.models.variational.base import PUBLISHED_RATES, Preset
from qmlbench.models.variational.heads import Head
from qmlbench.models.variational.losses import squared
from qmlbench.models.variational.network import Network


class TreeTensor(Preset):
    """Amplitude encoding on a power of two of qubits, a binary tree of RY and CNOT, ⟨Z₀⟩ + b."""

    space = {"learning_rate": PUBLISHED_RATES}

    kind: str = "tree_tensor"
    scaling: Scaling = "none"
    """As published, the features are not rescaled."""

    def qubits(self, run: Run) -> int:
        return 1 << (Amplitude().num_qubits(run.features) - 1).bit_length()

    def definition(self, run: Run) -> Network:
        encoding = self.encoded(Amplitude(qubits=self.qubits(run), pad="uniform"), run)
        template = self.stacked(encoding.template, tree, layers=1)
        return Network(template, [{"Z": 1.0}], Head(squared, bias=True), encoding.values)
