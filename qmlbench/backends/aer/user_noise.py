"""A user's own Aer `NoiseModel`, in the place of qmlbench's noise."""

from functools import lru_cache
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.quantum_info import SuperOp
from qiskit_aer.noise import NoiseModel

from qmlbench.backends.aer.circuits import mirrored, placed
from qmlbench.circuits.compiling import in_elementary_gates
from qmlbench.circuits.template import Gate, Template, fixed
from qmlbench.core.errors import InputError
from qmlbench.core.usercode import load_reference


class UserNoise:
    """Errors follow the model's own gates. Qubit q of a circuit is qubit q of the model."""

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
        self._error = lru_cache(maxsize=1024)(self._find_error)
        self.noisy_gate = lru_cache(maxsize=1024)(self._noisy_gate)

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

    def _noisy_gate(self, name: str, qubits: tuple[int, ...], angle: float) -> np.ndarray:
        """The superoperator that Aer would apply for one gate, in the layout of `fusion`."""
        found = np.eye(4 ** len(qubits))
        for step, places, matrix in _in_basis(
            tuple(self.model.basis_gates), name, len(qubits), angle
        ):
            found = self._error(step, places, qubits) @ matrix @ found
        return found

    def _find_error(
        self, name: str, places: tuple[int, ...], qubits: tuple[int, ...]
    ) -> np.ndarray:
        """What follows gate `name` on these `places` among `qubits`."""
        local = self.model._local_quantum_errors.get(name, {})
        default = self.model._default_quantum_errors.get(name)
        error = local.get(tuple(qubits[place] for place in places), default)
        if error is None:
            return np.eye(4 ** len(qubits))
        return _superoperator(error.to_quantumchannel(), places[: error.num_qubits], len(qubits))

    def channels(self, compiled: Template) -> np.ndarray:
        return np.zeros((len(compiled.gates), 5))

    def confusion(self, width: int) -> np.ndarray:
        default = self._readout.get(None, np.eye(2))
        return np.array([self._readout.get((qubit,), default) for qubit in range(width)])

    def _errors_met(self, circuit: QuantumCircuit) -> set[tuple[str, tuple[int, ...] | None]]:
        steps = [(step.name, qubits) for step, qubits in placed(circuit)]
        return self._noisy & {*steps, *((name, None) for name, _ in steps)}


@lru_cache(maxsize=1024)
def _in_basis(basis: tuple[str, ...], name: str, width: int, angle: float) -> list[tuple]:
    """One gate as gates of `basis`: each one's name, qubits and superoperator."""
    gate = fixed(width, [Gate(name, (0, 1)[:width], -1, angle)]).to_qiskit()
    circuit = transpile(gate, basis_gates=basis, optimization_level=0)
    return [(s.name, on, _superoperator(s.operation, on, width)) for s, on in placed(circuit)]


def _superoperator(operation: Any, qubits: tuple[int, ...], width: int) -> np.ndarray:
    wires = mirrored(qubits, width)
    return SuperOp(np.eye(4**width)).compose(SuperOp(operation), wires).data.conj()


def _as_key(qubits: Any) -> tuple[int, ...] | None:
    return None if qubits is None else tuple(qubits)
