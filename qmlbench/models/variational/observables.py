"""Observables as weighted Pauli strings, and the measurements that estimate them together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qmlbench.circuits.measurements import commuting_bases, in_basis
from qmlbench.circuits.template import Template
from qmlbench.core.errors import InputError

Observable = Mapping[str, float]  # qubit 0 is the leftmost letter; missing letters are I


def z_on_each(qubits: int) -> tuple[Observable, ...]:
    return tuple({"I" * qubit + "Z": 1.0} for qubit in range(qubits))


@dataclass(frozen=True)
class Measurement:
    """One circuit, whose outcomes give some of the terms of each observable."""

    template: Template
    qubits: tuple[int, ...]
    terms: Mapping[str, np.ndarray]  # Pauli string -> its coefficient in each observable

    @cached_property
    def table(self) -> np.ndarray:
        """(outcomes, observables): what each outcome adds to each observable."""
        masks = [
            int("".join("01"[pauli[qubit] != "I"] for qubit in self.qubits), 2)
            for pauli in self.terms
        ]
        odd = np.bitwise_count(np.arange(2 ** len(self.qubits))[:, None] & masks) & 1
        return np.where(odd, -1.0, 1.0) @ np.array(list(self.terms.values()))


def plan_measurements(template: Template, observables: Sequence[Observable]) -> list[Measurement]:
    """A measurement for each set of Pauli strings that can be read from the same shots."""
    width = template.num_qubits
    terms: dict[str, np.ndarray] = {}
    for column, observable in enumerate(observables):
        for letters, coefficient in observable.items():
            if len(letters) > width:
                raise InputError(
                    f"the observable {letters!r} has {len(letters)} letters, but the circuit has "
                    f"{width} qubits. Write one letter a qubit, qubit 0 first."
                )
            pauli = letters.upper().ljust(width, "I")
            terms.setdefault(pauli, np.zeros(len(observables)))[column] += coefficient
    paulis = list(terms)
    groups = {basis: [paulis[i] for i in at] for basis, at in commuting_bases(paulis).items()}
    if not groups:
        raise InputError("the observable measures no qubit. Give it an X, a Y or a Z.")
    if "I" * width in terms:
        next(iter(groups.values())).append("I" * width)
    return [
        Measurement(
            in_basis(template, basis),
            tuple(qubit for qubit, letter in enumerate(basis) if letter != "I"),
            {pauli: terms[pauli] for pauli in members},
        )
        for basis, members in groups.items()
    ]
