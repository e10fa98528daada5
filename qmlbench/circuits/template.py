"""A circuit as backends take it: a flat list of gates whose angles are columns of an array."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qmlbench.circuits.expressions import Binding, Expressions

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

ROTATIONS = frozenset({"rx", "ry", "rz", "rxx", "ryy", "rzz"})
FIXED_GATES = frozenset({"h", "x", "y", "z", "s", "sdg", "t", "tdg", "cx", "cz", "swap", "cswap"})
_INVERSE_NAMES = {"s": "sdg", "sdg": "s", "t": "tdg", "tdg": "t"}


class Gate(NamedTuple):
    """A fixed gate, or a rotation exp(-i a P / 2).

    The angle a is `sign` times column `slot` of the angle array, or `angle` where `slot` is -1.
    """

    name: str
    qubits: tuple[int, ...]
    slot: int = -1
    angle: float = 0.0
    sign: int = 1

    def inverse(self) -> "Gate":
        if self.slot >= 0:
            return self._replace(sign=-self.sign)
        if self.name in ROTATIONS:
            return self._replace(angle=-self.angle)
        return self._replace(name=_INVERSE_NAMES.get(self.name, self.name))


@dataclass(frozen=True)
class Template:
    """Gates on |0...0>, right up to a global phase. No two gates share a slot."""

    num_qubits: int
    gates: tuple[Gate, ...] = field(repr=False)
    expressions: Expressions = field(default=Expressions(), repr=False)
    priced: bool = True

    @property
    def num_slots(self) -> int:
        return len(self.expressions.outputs)

    @property
    def parameters(self) -> tuple[str, ...]:
        """Names in natural order: the columns of `values`."""
        return self.expressions.parameters

    def angles(self, values: np.ndarray) -> np.ndarray:
        """(rows, parameters) -> (rows, slots)."""
        return self.expressions.evaluate(values)

    def pullback(self, values: np.ndarray, d_angles: np.ndarray) -> np.ndarray:
        """Derivatives in the angles (rows, slots) -> in the parameters (rows, parameters)."""
        return self.expressions.pullback(values, d_angles)

    def bind(self, columns: Sequence[int], data: np.ndarray) -> Binding:
        """A quick evaluator for training: `data` feeds parameters `columns`, weights the rest."""
        return Binding(self.expressions, columns, data)

    def inverse(self) -> "Template":
        """The inverse circuit. It takes the same angle array."""
        return replace(self, gates=tuple(gate.inverse() for gate in reversed(self.gates)))

    def then(self, other: "Template", qubits: Sequence[int] | None = None) -> "Template":
        """This circuit, then `other` on `qubits`. The angle array is both, side by side."""
        wires = [int(q) for q in (range(other.num_qubits) if qubits is None else qubits)]
        shift = self.num_slots
        moved = (
            Gate(name, tuple(wires[q] for q in on), slot + shift if slot >= 0 else -1, angle, sign)
            for name, on, slot, angle, sign in other.gates
        )
        return Template(
            max(self.num_qubits, max(wires, default=-1) + 1),
            (*self.gates, *moved),
            self.expressions.joined(other.expressions),
            self.priced and other.priced,
        )

    def to_qiskit(self) -> "QuantumCircuit":
        """The circuit with one parameter per slot; `circuit.parameters` is in slot order."""
        from qiskit.circuit import ParameterVector, QuantumCircuit

        circuit = QuantumCircuit(self.num_qubits)
        slots = ParameterVector("a", self.num_slots)
        for name, qubits, slot, angle, sign in self.gates:
            if slot >= 0:
                getattr(circuit, name)(slots[slot] if sign > 0 else -slots[slot], *qubits)
            elif name in ROTATIONS:
                getattr(circuit, name)(angle, *qubits)
            else:
                getattr(circuit, name)(*qubits)
        return circuit

    @cached_property
    def _hash(self) -> int:
        return hash((self.num_qubits, self.gates))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple:
        # Hashes of strings differ between processes, so the cached one must not travel.
        return Template, (self.num_qubits, self.gates, self.expressions, self.priced)


def fixed(num_qubits: int, gates: Iterable[Gate]) -> Template:
    """A template without parameters."""
    return Template(num_qubits, tuple(gates))


def lower(circuit: "QuantumCircuit") -> Template:
    """Any unitary Qiskit circuit as a template. Barriers and final measurements are dropped."""
    from qmlbench.circuits.lowering import Lowering

    return Lowering(circuit).template()
