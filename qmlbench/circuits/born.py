"""Circuits whose measured bits are the model: q(z) = |⟨z|U|0…0⟩|²."""

from functools import lru_cache
from itertools import combinations

import numpy as np

from qmlbench.circuits.ansatzes import blank, rot, symbols
from qmlbench.circuits.template import Template, lower
from qmlbench.core.ledger import unmetered


@lru_cache(maxsize=64)
def ising(qubits: int, layers: int = 1, *, entangle: bool = True) -> Template:
    """H, then layers of exp(i[Σ J ZZ + Σ b Z]) and an RY(γ − π/2) each (Coyle et al. 2020).

    A layer's weights are J for every pair, then b, then γ. With γ = 0 the last rotation measures
    as an H does, and since b turns each qubit about Z first, it can measure in any basis.
    """
    pairs = list(combinations(range(qubits), 2)) if entangle else []
    with unmetered():
        circuit = blank(qubits)
        circuit.h(range(qubits))
        for weights in symbols("θ", layers, len(pairs) + 2 * qubits):
            couplings, fields, turns = np.split(weights, [len(pairs), len(pairs) + qubits])
            for coupling, pair in zip(couplings, pairs, strict=True):
                circuit.rzz(-2 * coupling, *pair)
            for qubit in range(qubits):
                circuit.rz(-2 * fields[qubit], qubit)
            for qubit in range(qubits):
                circuit.ry(turns[qubit] - np.pi / 2, qubit)
        return lower(circuit)


@lru_cache(maxsize=64)
def layered(qubits: int, layers: int = 1, *, entangle: bool = True) -> Template:
    """An RY on each qubit, then layers of a chain of CNOTs, an RZ and an RY on each qubit.

    This is a Rot for each qubit and layer, less the Z turns that no measurement can see.
    """
    with unmetered():
        circuit = blank(qubits)
        weights = symbols("θ", 2 * layers + 1, qubits)
        for qubit in range(qubits):
            circuit.ry(weights[0, qubit], qubit)
        for layer in weights[1:].reshape(layers, 2, qubits):
            for qubit in range(qubits - 1 if entangle else 0):
                circuit.cx(qubit, qubit + 1)
            for qubit in range(qubits):
                rot(circuit, layer[:, qubit], qubit)
        return lower(circuit)
