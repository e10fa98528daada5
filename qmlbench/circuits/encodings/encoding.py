"""A built encoding: its circuit, its template, and the way from features to angles."""

import json
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from qiskit.circuit import ParameterVector, QuantumCircuit

from qmlbench.circuits.encodings import ENCODINGS
from qmlbench.circuits.encodings.spec import EncodingSpec
from qmlbench.circuits.encodings.user import logical_gates
from qmlbench.circuits.expressions import natural_order
from qmlbench.circuits.template import Template, lower
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import unmetered

_FEATURE = re.compile(r"x|x\[\d+\]|x_?\d+|_x_\d+_")  # the last is how Qiskit exports x[i] to QASM


@dataclass(frozen=True, eq=False)
class Encoding:
    """The circuit's parameters are a vector `w` of weights, often empty, and a vector `x`.

    It is cached and shared, so copy the circuit before changing it.
    """

    circuit: QuantumCircuit
    template: Template
    values: Callable[[np.ndarray], np.ndarray]  # (rows, features) -> (rows, len(x))
    num_weights: int = 0

    def parameters(self, X: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """(rows, features) -> (rows, the template's parameters). Untrained weights are 1."""
        values = self.values(np.asarray(X, float))
        if not self.num_weights:
            return values
        shared = np.broadcast_to(1.0 if weights is None else weights, (len(X), self.num_weights))
        return np.hstack([shared, values])

    def angles(self, X: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """(rows, features) -> (rows, the template's slots)."""
        return self.template.angles(self.parameters(X, weights))


def from_spec(spec: EncodingSpec, features: int) -> Encoding:
    return _built(spec.model_dump_json(), spec.model_dump_json(context="fingerprint"), features)


@lru_cache(maxsize=128)
def _built(settings: str, content: str, features: int) -> Encoding:
    """`content` is only part of the key, so that an edited file is read again."""
    with unmetered():
        spec = ENCODINGS.parse(json.loads(settings))
        return _encoding(spec.circuit(features), spec, features)


_recent: deque[tuple[QuantumCircuit, int, Encoding]] = deque(maxlen=16)


def from_circuit(circuit: QuantumCircuit, features: int) -> Encoding:
    # Circuits are mutable, and scikit-learn copies them, so they are recognised by content.
    for seen, width, encoding in _recent:
        if width == features and seen.qubits == circuit.qubits and seen.data == circuit.data:
            return encoding
    with unmetered():
        encoding = _encoding(circuit, EncodingSpec(kind="circuit"), features)
    _recent.appendleft((circuit.copy(), features, encoding))
    return encoding


def _encoding(circuit: QuantumCircuit, spec: EncodingSpec, features: int) -> Encoding:
    inputs = _input_names(circuit, spec.num_inputs(features))
    circuit = logical_gates(circuit)
    if not spec.entangle:
        circuit = without_entanglers(circuit)
    circuit.global_phase = 0

    present = {parameter.name: parameter for parameter in circuit.parameters}
    columns = [column for column, name in enumerate(inputs) if name in present]
    data = [present.pop(inputs[column]) for column in columns]
    weights = [present[name] for name in natural_order(present)]
    # In two steps, because an old name may be another parameter's new one.
    spare = ParameterVector("renamed", len(weights) + len(data))
    final = [*ParameterVector("w", len(weights)), *ParameterVector("x", len(data))]
    circuit.assign_parameters(dict(zip(weights + data, spare, strict=True)), inplace=True)
    circuit.assign_parameters(dict(zip(spare, final, strict=True)), inplace=True)

    template = replace(lower(circuit), priced=spec.priced)
    return Encoding(circuit, template, _Values(spec, columns, len(inputs)), len(weights))


@dataclass(frozen=True)
class _Values:
    """A spec's values, less those that only the gates dropped from a twin used."""

    spec: EncodingSpec
    columns: list[int]
    inputs: int

    def __call__(self, X: np.ndarray) -> np.ndarray:
        values = self.spec.values(X)
        return values if len(self.columns) == self.inputs else values[:, self.columns]


def _input_names(circuit: QuantumCircuit, inputs: int) -> tuple[str, ...]:
    names = natural_order(parameter.name for parameter in circuit.parameters)
    for chosen in (names, tuple(filter(_FEATURE.fullmatch, names))):
        if len(chosen) == inputs:
            return chosen
    listed = ", ".join(names[:6]) + (", …" if len(names) > 6 else "")
    raise InputError(
        f"the circuit has {len(names)} parameters ({listed}), but the data have {inputs} "
        "features. Give it one parameter per feature or, if it has weights too, name the "
        "features' parameters x[0], x[1], …"
    )


def without_entanglers(circuit: QuantumCircuit) -> QuantumCircuit:
    """The circuit less its gates on several qubits. Composite gates are opened first."""
    twin = circuit.copy_empty_like()
    for instruction in circuit.data:
        if len(instruction.qubits) == 1:
            twin.append(instruction, copy=False)
        elif not instruction.is_standard_gate():
            inner = getattr(instruction.operation, "definition", None)
            if inner is not None:
                twin.compose(without_entanglers(inner), instruction.qubits, inplace=True)
    return twin
