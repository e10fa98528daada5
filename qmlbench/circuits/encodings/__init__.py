"""Encodings: circuits that turn a row of features into a quantum state."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, WithJsonSchema

from qmlbench.circuits.encodings.spec import EncodingSpec
from qmlbench.core.spec import Registry

if TYPE_CHECKING:
    from qmlbench.circuits.encodings.encoding import Encoding

ENCODINGS: Registry[EncodingSpec] = Registry(
    "encoding",
    {
        "angle": "qmlbench.circuits.encodings.angle:Angle",
        "basis": "qmlbench.circuits.encodings.basis:Basis",
        "amplitude": "qmlbench.circuits.encodings.amplitude:Amplitude",
        "zz": "qmlbench.circuits.encodings.zz:ZZ",
        "iqp": "qmlbench.circuits.encodings.iqp:IQP",
        "reuploading": "qmlbench.circuits.encodings.reuploading:Reuploading",
        "heisenberg": "qmlbench.circuits.encodings.heisenberg:Heisenberg",
        "separable": "qmlbench.circuits.encodings.separable:Separable",
        "discrete_log": "qmlbench.circuits.encodings.discrete_log:DiscreteLog",
        "qasm": "qmlbench.circuits.encodings.user:Qasm",
        "python": "qmlbench.circuits.encodings.user:Python",
    },
)

_KIND = {"enum": list(ENCODINGS.homes)}
EncodingField = Annotated[
    SerializeAsAny[EncodingSpec],
    BeforeValidator(ENCODINGS.parse),
    WithJsonSchema(
        {"anyOf": [_KIND, {"type": "object", "properties": {"kind": _KIND}, "required": ["kind"]}]}
    ),
]
"""A model's `encoding:`, written as a name or a mapping and always dumped as a mapping."""


def build_encoding(given: Any, features: int) -> Encoding:
    """The cached encoding of `features` columns, from a name, mapping, spec or Qiskit circuit."""
    from qmlbench.circuits.encodings.encoding import from_circuit, from_spec

    if hasattr(given, "parameters"):
        return from_circuit(given, features)
    return from_spec(given if isinstance(given, EncodingSpec) else ENCODINGS.parse(given), features)
