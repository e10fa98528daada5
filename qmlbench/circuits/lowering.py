"""Rewrites a Qiskit circuit in the few gates of a template."""

from collections.abc import Sequence
from math import isfinite, pi
from typing import Any

from qiskit import transpile
from qiskit.circuit import (
    CircuitInstruction,
    ControlFlowOp,
    Parameter,
    ParameterExpression,
    QuantumCircuit,
)
from qiskit.exceptions import QiskitError

from qmlbench.circuits.expressions import Expressions, Node, natural_order
from qmlbench.circuits.template import FIXED_GATES, ROTATIONS, Gate, Template
from qmlbench.core.errors import InputError

_CX = ("cx", [0, 1])
# Our own expansions, as (gate, qubits[, angle]). Paid results are keyed by the lowered gates, so
# the usual ones must not follow Qiskit's definitions, which change between releases.
# fmt: off
_EXPANSIONS: dict[str, Any] = {
    "id": lambda: [],
    "global_phase": lambda phase: [],
    "p": lambda a: [("rz", [0], a)],
    "sx": lambda: [("rx", [0], pi / 2)],
    "sxdg": lambda: [("rx", [0], -pi / 2)],
    "u": lambda theta, phi, lam: [
        (name, [0], a) for name, a in [("rz", lam), ("ry", theta), ("rz", phi)] if a != 0
    ],
    "cy": lambda: [("sdg", [1]), _CX, ("s", [1])],
    "crx": lambda a: [("s", [1]), _CX, ("ry", [1], -a / 2), _CX, ("ry", [1], a / 2), ("sdg", [1])],
    "cry": lambda a: [("ry", [1], a / 2), _CX, ("ry", [1], -a / 2), _CX],
    "crz": lambda a: [("rz", [1], a / 2), _CX, ("rz", [1], -a / 2), _CX],
    "cp": lambda a: [("rz", [0], a / 2), _CX, ("rz", [1], -a / 2), _CX, ("rz", [1], a / 2)],
    "rzx": lambda a: [("h", [1]), _CX, ("rz", [1], a), _CX, ("h", [1])],
    "ccx": lambda: [
        ("h", [2]), ("cx", [1, 2]), ("tdg", [2]), ("cx", [0, 2]), ("t", [2]), ("cx", [1, 2]),
        ("tdg", [2]), ("cx", [0, 2]), ("t", [1]), ("t", [2]), ("h", [2]),
        _CX, ("t", [0]), ("tdg", [1]), _CX,
    ],
}
# fmt: on
_BINARY = {"add", "sub", "mul", "div", "pow"}
_REVERSED = {"rsub": "sub", "rdiv": "div", "rpow": "pow"}


class Lowering:
    """One walk through a circuit and the definitions of its gates."""

    def __init__(self, circuit: QuantumCircuit) -> None:
        self._circuit = circuit
        self._gates: list[Gate] = []
        self._nodes: dict[Node, int] = {}
        self._outputs: list[int] = []
        self._touched: set[int] = set()
        self._measured: set[int] = set()

    def template(self) -> Template:
        if not self._circuit.num_qubits:
            raise InputError("the circuit has no qubits. Give it at least one.")
        self._walk(self._circuit, range(self._circuit.num_qubits))
        names = natural_order(parameter.name for parameter in self._circuit.parameters)
        expressions = Expressions(names, tuple(self._nodes), tuple(self._outputs))
        return Template(self._circuit.num_qubits, tuple(self._gates), expressions)

    def _walk(self, circuit: QuantumCircuit, wires: Sequence[int]) -> None:
        wire = dict(zip(circuit.qubits, wires, strict=True))
        for instruction in circuit.data:
            name, qubits = instruction.name, tuple([wire[q] for q in instruction.qubits])
            # A user's gate may borrow a standard gate's name.
            standard = instruction.is_standard_gate()
            if standard and (name in FIXED_GATES or name in ROTATIONS):
                self._apply(name, qubits, *instruction.params)
            elif standard and name in _EXPANSIONS:
                for gate, places, *angle in _EXPANSIONS[name](*instruction.params):
                    self._apply(gate, tuple(qubits[place] for place in places), *angle)
            elif name == "measure":
                self._measured.update(qubits)
            elif name == "reset":
                if self._touched.intersection(qubits):
                    raise _not_unitary(f"resets qubit {qubits[0]} after using it")
            elif name not in ("barrier", "delay"):
                self._walk(_definition(instruction), qubits)

    def _apply(self, name: str, qubits: tuple[int, ...], *angle: Any) -> None:
        if angle:
            self._rotate(name, qubits, *angle)
        else:
            self._add(Gate(name, qubits))

    def _add(self, gate: Gate) -> None:
        if self._measured and (again := self._measured.intersection(gate.qubits)):
            raise _not_unitary(f"uses qubit {min(again)} after measuring it")
        self._touched.update(gate.qubits)
        self._gates.append(gate)

    def _rotate(self, name: str, qubits: tuple[int, ...], angle: Any) -> None:
        if isinstance(angle, ParameterExpression) and angle.parameters:
            self._add(Gate(name, qubits, len(self._outputs)))
            self._outputs.append(self._expression(angle))
        else:
            self._add(Gate(name, qubits, angle=_real(angle)))

    def _node(self, node: Node) -> int:
        return self._nodes.setdefault(node, len(self._nodes))

    def _expression(self, value: Any) -> int:
        """The node that holds `value`. Equal subexpressions share their nodes."""
        if isinstance(value, Parameter):
            return self._node(Node("parameter", leaf=value.name))
        if not isinstance(value, ParameterExpression):
            return self._node(Node("constant", leaf=_real(value)))
        # The stack program that QPY stores: Qiskit's only view of an expression besides SymPy.
        stack: list[int] = []
        for step in value._qpy_replay:
            stack += [self._expression(side) for side in (step.lhs, step.rhs) if side is not None]
            op = str(step.op).removeprefix("OpCode.").lower()
            if op in _REVERSED:
                op, operands = _REVERSED[op], [stack.pop(), stack.pop()]
            elif op == "conj":
                continue
            else:
                operands = [stack.pop() for _ in range(1 + (op in _BINARY))][::-1]
            stack.append(self._node(Node(op, tuple(operands))))
        return stack.pop()


def _definition(instruction: CircuitInstruction) -> QuantumCircuit:
    """The instruction in simpler gates."""
    operation = instruction.operation
    if isinstance(operation, ControlFlowOp) or operation.name == "store":
        raise _not_unitary(f"has classical control flow ({operation.name!r})")
    try:
        if (definition := getattr(operation, "definition", None)) is not None:
            return definition
        alone = QuantumCircuit(operation.num_qubits)
        alone.append(operation, alone.qubits)
        return transpile(
            alone,
            basis_gates=sorted(FIXED_GATES | ROTATIONS),
            optimization_level=0,
            qubits_initially_zero=False,
        )
    except QiskitError:
        raise InputError(
            f"the circuit's instruction {operation.name!r} cannot be written in standard gates. "
            "Give it a definition, or replace it."
        ) from None


def _real(number: Any) -> float:
    value = complex(number)
    if value.imag or not isfinite(value.real):
        raise InputError(f"the circuit has {number} in an angle. Angles must be real and finite.")
    return value.real


def _not_unitary(fault: str) -> InputError:
    return InputError(
        f"the circuit {fault}. Only unitary circuits can be run: remove it, or use a fresh "
        "qubit and controlled gates in its place. Measurements at the end are fine."
    )
