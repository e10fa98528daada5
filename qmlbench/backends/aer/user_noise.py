"""A user's own Aer `NoiseModel`, in the place of qmlbench's noise."""

from functools import lru_cache
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit_aer.noise import NoiseModel

from qmlbench.circuits.compiling import in_elementary_gates
from qmlbench.circuits.template import Template
from qmlbench.core.errors import InputError
from qmlbench.core.usercode import load_reference


class UserNoise:
    """Aer applies the model's gate errors. Qubit q of a circuit is qubit q of the model."""

    def __init__(self, given: Any) -> None:
        model = load_reference(given) if isinstance(given, str) else given
        self.model = model() if callable(model) else model
        if not isinstance(self.model, NoiseModel):
            raise InputError(f"noise_model: {given} gives no qiskit_aer NoiseModel.")
        self._readout: dict[tuple[int, ...] | None, np.ndarray] = {}  # None is any qubit
        self._noisy: set[tuple[str, tuple[int, ...] | None]] = set()
        for error in self.model.to_dict()["errors"]:
            for qubits in map(_as_key, error.get("gate_qubits", [None])):
                if error["type"] == "roerror":
                    self._readout[qubits] = np.array(error["probabilities"]).T
                else:
                    self._noisy |= {(name, qubits) for name in error["operations"]}
        is_joint = any(len(matrix) > 2 for matrix in self._readout.values())
        if is_joint or any(name == "measure" for name, _ in self._noisy):
            raise InputError("noise_model: give measurement errors as one ReadoutError a qubit.")
        self._compiled = lru_cache(maxsize=64)(self._compile)

    def compile(self, template: Template) -> tuple[Template, tuple[int, ...]]:
        return self._compiled(template), tuple(range(template.num_qubits))

    def _compile(self, template: Template) -> Template:
        compiled = in_elementary_gates(template)
        met = self._errors_met(self.translate(compiled.to_qiskit()))
        if not met and (self.confusion(template.num_qubits) == np.eye(2)).all():
            noisy = ", ".join(sorted({name for name, _ in self._noisy})) or "nothing"
            raise InputError(
                f"the noise_model touches no gate of this circuit: it has errors on {noisy}. "
                "Add errors for the circuit's gates and qubits, or use `noise`."
            )
        return compiled

    def translate(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """The circuit in the model's own gates, which are the only ones that it makes noisy."""
        return transpile(circuit, basis_gates=self.model.basis_gates, optimization_level=0)

    def channels(self, compiled: Template) -> np.ndarray:
        return np.zeros((len(compiled.gates), 5))

    def confusion(self, width: int) -> np.ndarray:
        default = self._readout.get(None, np.eye(2))
        return np.array([self._readout.get((qubit,), default) for qubit in range(width)])

    def _errors_met(self, circuit: QuantumCircuit) -> set[tuple[str, tuple[int, ...] | None]]:
        steps = [(s.name, tuple(circuit.find_bit(q).index for q in s.qubits)) for s in circuit.data]
        return self._noisy & {*steps, *((name, None) for name, _ in steps)}


def _as_key(qubits: Any) -> tuple[int, ...] | None:
    return None if qubits is None else tuple(qubits)
