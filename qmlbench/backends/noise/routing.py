"""Fitting a circuit to a device's connectivity with Qiskit's SABRE."""

from collections.abc import Sequence

from qiskit.circuit import Gate as OpaqueGate
from qiskit.circuit import QuantumCircuit
from qiskit.transpiler import CouplingMap, PassManager
from qiskit.transpiler.passes import SabreLayout

from qmlbench.circuits.template import Gate


def route(
    gates: Sequence[Gate], width: int, couplers: Sequence[tuple[int, int]]
) -> tuple[list[Gate], tuple[int, ...]]:
    """The gates on coupled wires with swaps between them, and the wire on which each qubit ends."""
    circuit = QuantumCircuit(width)
    for position, gate in enumerate(gates):  # opaque, so that each comes back with its slot
        circuit.append(OpaqueGate(f"g{position}", len(gate.qubits), []), gate.qubits)
    coupling = CouplingMap(couplers)
    coupling.make_symmetric()
    # Fixed numbers of trials, because the default follows the number of cores.
    sabre = SabreLayout(coupling, seed=0, max_iterations=4, swap_trials=8, layout_trials=16)
    routed = PassManager([sabre]).run(circuit)
    placed = []
    for step in routed.data:
        wires = tuple(routed.find_bit(qubit).index for qubit in step.qubits)
        gate = Gate("swap", wires) if step.name == "swap" else gates[int(step.name[1:])]
        placed.append(gate._replace(qubits=wires))
    return placed, tuple(routed.layout.final_index_layout())
