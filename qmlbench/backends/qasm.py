"""Templates as the OpenQASM 3 that Amazon Braket reads, with every angle bound."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

import numpy as np

from qmlbench.circuits.compiling import elementary
from qmlbench.circuits.template import ROTATIONS, Gate, Template

_RENAMED = {"cx": "cnot", "sdg": "si", "tdg": "ti", "rxx": "xx", "ryy": "yy", "rzz": "zz"}


def braket_name(gate: Gate) -> str:
    return _RENAMED.get(gate.name, gate.name)


def programs(
    template: Template,
    angles: np.ndarray,
    qubits: Sequence[int],
    supported: Collection[str],
    *,
    keep_folds: bool = False,
) -> list[str]:
    """A program for each row of angles, in a device's `supported` operations, measuring `qubits`.

    With `keep_folds`, a barrier stops the device's compiler from cancelling a circuit against its
    inverse, provided that the device has barriers.
    """
    names = frozenset(name.lower() for name in supported)
    text, slots, signs = _form(template, tuple(qubits), names, keep_folds and "barrier" in names)
    return [text % tuple(row) for row in (angles[:, slots] * signs).tolist()]


@lru_cache(maxsize=64)
def _form(
    template: Template, qubits: tuple[int, ...], supported: frozenset[str], barriers: bool
) -> tuple[str, list[int], list[int]]:
    """A format string, and the slot and sign of the angle that fills each of its gaps."""
    width = template.num_qubits
    lines = ["OPENQASM 3.0;", f"bit[{len(qubits)}] b;", f"qubit[{width}] q;"]
    # Braket drops a qubit that has no gate, and not every device has an identity.
    idle = set(range(width)).difference(*(gate.qubits for gate in template.gates))
    lines += [f"rz(0.0) q[{qubit}];" for qubit in sorted(idle)]
    slots, signs, undo = [], [], None
    for logical in template.gates:
        if barriers and logical._replace(slot=min(logical.slot, 0)) == undo:
            lines.append(f"barrier {_operands(range(width))};")
        undo = logical.inverse()._replace(slot=min(logical.slot, 0))
        for gate in _within(logical, supported):
            angle = f"({float(gate.angle)!r})" if gate.name in ROTATIONS else ""
            if gate.slot >= 0:
                angle = "(%r)"
                slots.append(gate.slot)
                signs.append(gate.sign)
            lines.append(f"{braket_name(gate)}{angle} {_operands(gate.qubits)};")
    lines += [f"b[{bit}] = measure q[{qubit}];" for bit, qubit in enumerate(qubits)]
    return "\n".join(lines), slots, signs


def _operands(qubits: Sequence[int]) -> str:
    return ", ".join(f"q[{qubit}]" for qubit in qubits)


def _within(gate: Gate, supported: frozenset[str]) -> Iterator[Gate]:
    """The gate, or else its equal in h, x, y, z, s, t, rotations and cnot, which all QPUs take."""
    for part in [gate] if braket_name(gate) in supported else elementary([gate]):
        if braket_name(part) in supported:
            yield part
        elif part.name == "cz":
            turn = Gate("h", part.qubits[1:])
            yield from (turn, Gate("cx", part.qubits), turn)
        elif part.name in ("sdg", "tdg"):
            yield Gate("rz", part.qubits, angle=-np.pi / (2 if part.name == "sdg" else 4))
        else:
            yield part
