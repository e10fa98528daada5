"""What a circuit costs once it is compiled to one- and two-qubit gates."""

from functools import lru_cache

from qmlbench.circuits.compiling import elementary
from qmlbench.circuits.template import Template
from qmlbench.core.ledger import Batch


def batch_of(template: Template, circuits: int, shots: int | None) -> Batch:
    """The ledger's entry for running a template on `circuits` rows of angles."""
    return Batch(circuits, shots, *_shape(template))


@lru_cache(maxsize=1024)
def _shape(template: Template) -> tuple[int, int, int, int, bool]:
    """Two-qubit gates start as early as they can; the one-qubit gates between merge."""
    depth = [0] * template.num_qubits  # two-qubit layers that each qubit has passed
    one_qubit_layers, two_qubit_gates = set(), 0
    for gate in elementary(template.gates):
        if len(gate.qubits) == 1:
            one_qubit_layers.add(depth[gate.qubits[0]])
        else:
            a, b = gate.qubits
            depth[a] = depth[b] = max(depth[a], depth[b]) + 1
            two_qubit_gates += 1
    return template.num_qubits, two_qubit_gates, len(one_qubit_layers), max(depth), template.priced
