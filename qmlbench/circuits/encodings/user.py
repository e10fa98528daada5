"""Users' own circuits, named in a study file."""

from __future__ import annotations

from inspect import signature
from typing import TYPE_CHECKING, Any

from qmlbench.circuits.encodings import build_encoding
from qmlbench.circuits.encodings.spec import EncodingSpec
from qmlbench.core.errors import InputError
from qmlbench.core.spec import InputFile
from qmlbench.core.usercode import Reference, load_reference

if TYPE_CHECKING:
    from qiskit.circuit import QuantumCircuit


class UserCircuit(EncodingSpec):
    scales = (0.003, 0.01, 0.03, 0.1, 0.3, 1, 3)

    def num_qubits(self, features: int) -> int:
        return build_encoding(self, features).circuit.num_qubits


class Qasm(UserCircuit):
    """An OpenQASM 3 file, whose `input` variables take the features in natural order."""

    kind: str = "qasm"
    path: InputFile
    """The file, relative to the study file."""

    def circuit(self, features: int) -> QuantumCircuit:
        from qiskit import qasm3

        try:
            return qasm3.loads(self.path.read_text(encoding="utf-8-sig"))
        except Exception as error:  # the parser and the importer raise unrelated types
            cause = str(error) or "it has a syntax error"
            raise InputError(f"cannot read {self.path} as OpenQASM 3: {cause}") from None


class Python(UserCircuit):
    """A function that returns a Qiskit circuit, whose parameters take the features in order."""

    kind: str = "python"
    function: Reference
    """`file.py:name` or `module:name`. Its first argument, if any, is the number of features."""
    options: dict[str, Any] = {}
    """Keyword arguments for the function, which a search reaches as `encoding.options.NAME`."""

    def circuit(self, features: int) -> QuantumCircuit:
        from qiskit import QuantumCircuit

        function = load_reference(self.function)
        try:
            takes_features = signature(function).parameters.keys() - self.options.keys()
            circuit = function(*([features] if takes_features else []), **self.options)
        except Exception as error:  # users' code can raise anything
            raise InputError(f"{self.function} raised {type(error).__name__}: {error}") from None
        if not isinstance(circuit, QuantumCircuit):
            raise InputError(
                f"{self.function} must return a Qiskit QuantumCircuit, "
                f"not {type(circuit).__name__}."
            )
        return circuit


def logical_gates(circuit: QuantumCircuit) -> QuantumCircuit:
    """A copy without final measurements. Refuses one whose qubits a transpiler has moved."""
    if circuit.layout and circuit.layout.final_index_layout() != list(range(circuit.num_qubits)):
        raise InputError(
            "the circuit has been placed on a device's qubits, so its qubit 0 is no longer yours. "
            "Pass it as it was before transpiling: the backend places it."
        )
    return circuit.remove_final_measurements(inplace=False)
