"""Circuits that turn an observable or an overlap into a measurement of bits."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from qmlbench.circuits.template import Gate, Template, fixed
from qmlbench.core.errors import InputError

OverlapTest = Literal["fidelity", "swap"]

_TO_Z = {"I": (), "X": ("h",), "Y": ("sdg", "h"), "Z": ()}


def commuting_bases(paulis: Sequence[str]) -> dict[str, list[int]]:
    """Group Pauli strings that agree on every qubit they share: basis -> positions in `paulis`.

    A basis has I on the qubits that none of its members needs. The identity needs no basis.
    """
    bases: list[tuple[list[str], list[int]]] = []
    for position, pauli in enumerate(paulis):
        if not set(pauli) <= set(_TO_Z):
            raise InputError(f"{pauli!r} is no Pauli string. Use the letters I, X, Y and Z.")
        support = [(qubit, letter) for qubit, letter in enumerate(pauli) if letter != "I"]
        if not support:
            continue
        fits = (b for b in bases if all(b[0][q] in ("I", letter) for q, letter in support))
        if (basis := next(fits, None)) is None:
            bases.append(basis := (list(pauli), []))
        for qubit, letter in support:
            basis[0][qubit] = letter
        basis[1].append(position)
    return {"".join(letters): members for letters, members in bases}


@lru_cache(maxsize=1024)
def in_basis(template: Template, basis: str) -> Template:
    """The template, then the rotations after which measuring Z measures each letter of `basis`."""
    gates = [Gate(name, (qubit,)) for qubit, letter in enumerate(basis) for name in _TO_Z[letter]]
    return template.then(fixed(template.num_qubits, gates)) if gates else template


@lru_cache(maxsize=256)
def overlap_circuit(template: Template, test: OverlapTest) -> Template:
    """The circuit of one kernel entry k. Its angles are those of the two rows, side by side.

    `fidelity` computes and uncomputes, and k = P(every qubit is 0). `swap` holds both states
    beside a control, qubit 0, and k = 2 P(the control is 0) − 1.
    """
    if test == "fidelity":
        return template.then(template.inverse())
    n = template.num_qubits
    left, right = range(1, n + 1), range(n + 1, 2 * n + 1)
    return fixed(2 * n + 1, []).then(template, left).then(template, right).then(swap_test(n))


def swap_test(n: int) -> Template:
    """Compares qubits 1 to n with the n after them, leaving the answer in qubit 0."""
    swaps = [Gate("cswap", (0, qubit, qubit + n)) for qubit in range(1, n + 1)]
    return fixed(2 * n + 1, [Gate("h", (0,)), *swaps, Gate("h", (0,))])
