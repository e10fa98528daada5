"""The one- and two-qubit reduced states of a circuit, as expectations of Pauli strings."""

from __future__ import annotations

from functools import cache, lru_cache
from itertools import combinations, product
from math import isqrt
from typing import TYPE_CHECKING

import numpy as np

from qmlbench.circuits.template import Template, lower
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import unmetered
from qmlbench.core.seeds import Ids, draw_ids

if TYPE_CHECKING:
    from qmlbench.backends.backend import Backend

TURNS = np.array([[0, -np.pi / 2], [np.pi / 2, 0], [0, 0]])  # RX and RY that take X, Y, Z to Z


@cache
def local_paulis(qubits: int, reduction: int) -> tuple[str, ...]:
    """The strings on at most `reduction` qubits: X on each qubit, then Y, then Z, then pairs."""
    if reduction > qubits:
        raise InputError("two-qubit reductions need two qubits or more. Use `reduction: 1`.")
    return tuple(
        "".join(dict(zip(support, letters, strict=True)).get(q, "I") for q in range(qubits))
        for size in range(1, reduction + 1)
        for letters in product("XYZ", repeat=size)
        for support in combinations(range(qubits), size)
    )


def frobenius_weights(strings: int, reduction: int) -> tuple[int, np.ndarray]:
    """The number of qubits, and w (strings,) with Σ‖ρ − ρ′‖²_F = Σ w (⟨P⟩ − ⟨P⟩′)²."""
    weights = np.full(strings, 0.5**reduction)
    if reduction == 1:
        return strings // 3, weights
    qubits = (1 + isqrt(1 + 8 * strings)) // 6  # there are 3n + 9n(n − 1)/2 strings
    weights[: 3 * qubits] *= qubits - 1  # the pairs that each qubit is in
    return qubits, weights


def shadow_shots(shots: int | None, bases: int) -> list[int]:
    """`shots` dealt out evenly over at most `bases` circuits."""
    if not isinstance(shots, int | np.integer) or shots < 1:
        raise InputError(f"shadows need a positive whole number of shots, not {shots!r}.")
    return [len(range(first, shots, bases)) for first in range(min(bases, shots))]


@lru_cache(maxsize=64)
def in_any_basis(template: Template) -> Template:
    """The template, then an RX and an RY on each qubit, whose angles choose the basis."""
    with unmetered():
        from qiskit.circuit import ParameterVector, QuantumCircuit

        circuit = QuantumCircuit(template.num_qubits)
        angles = iter(ParameterVector("turn", 2 * template.num_qubits))
        for qubit in range(template.num_qubits):
            circuit.rx(next(angles), qubit)
            circuit.ry(next(angles), qubit)
        return template.then(lower(circuit))


def shadow_expectations(
    backend: Backend,
    template: Template,
    angles: np.ndarray,
    paulis: tuple[str, ...],
    *,
    shares: list[int],
    draws: Ids,
) -> np.ndarray:
    """(rows, paulis) from a random Pauli basis for each row and each of the `shares` of shots.

    A string's estimate is its mean over the snapshots that happened to measure it, which varies
    less than the inverted channel's. With no such snapshot it is 0.
    """
    qubits = np.arange(template.num_qubits)
    letters = np.array([["XYZ".find(letter) for letter in pauli] for pauli in paulis])
    parities, parity_of = np.unique(
        ["".join("I" if letter == "I" else "Z" for letter in pauli) for pauli in paulis],
        return_inverse=True,
    )
    wanted = (letters[:, :, None] == np.arange(3)).reshape(len(paulis), -1).astype(float)
    sums, counts = np.zeros((2, len(angles), len(paulis)))
    for index, share in enumerate(shares):
        ids = draw_ids(draws, index)
        chosen = (draw_ids(ids[:, None], qubits) % np.uint64(3)).astype(int)
        turned = np.hstack([angles, TURNS[chosen].reshape(len(angles), -1)])
        means = backend.expectations(
            in_any_basis(template), turned, parities.tolist(), shots=share, draws=ids
        )
        agreeing = np.eye(3)[chosen].reshape(len(angles), -1) @ wanted.T
        snapshots = share * (agreeing == wanted.sum(axis=1))
        sums += snapshots * means[:, parity_of]
        counts += snapshots
    return sums / np.maximum(counts, 1)
