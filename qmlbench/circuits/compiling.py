"""Compiling to one-qubit gates, `cx` and `cz`: what is billed, and what noise acts on."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from qmlbench.circuits.template import ROTATIONS, Gate, Template

# Each step is a gate's name and its qubits, as positions among those of the gate it replaces.
_ZZ = ["cx 01", "rz 1", "cx 01"]
_XX = ["cx 01", "rx 0", "cx 01"]
_TOFFOLI = ["h 2", "cx 12", "tdg 2", "cx 02", "t 2", "cx 12", "tdg 2", "cx 02", "t 1", "t 2"]
_TOFFOLI += ["h 2", "cx 01", "t 0", "tdg 1", "cx 01"]
_RULES = {
    "rzz": _ZZ,
    "rxx": _XX,
    "ryy": ["sdg 0", "sdg 1", *_XX, "s 0", "s 1"],
    "swap": ["cx 01", "cx 10", "cx 01"],
    "cswap": ["cx 21", *_TOFFOLI, "cx 21"],
}


def elementary(gates: Iterable[Gate]) -> Iterator[Gate]:
    """The same circuit in elementary gates. A rotation keeps its slot, and nothing is merged."""
    for gate in gates:
        if gate.name not in _RULES:
            yield gate
            continue
        for name, places in map(str.split, _RULES[gate.name]):
            qubits = tuple(gate.qubits[int(place)] for place in places)
            yield (
                gate._replace(name=name, qubits=qubits) if name in ROTATIONS else Gate(name, qubits)
            )


def in_elementary_gates(template: Template) -> Template:
    return replace(template, gates=tuple(elementary(template.gates)))
