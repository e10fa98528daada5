"""The `variational` kind: any encoding, ansatz, observable and loss."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from qmlbench.circuits.ansatzes import ANSATZES, Ansatz, blank, symbols
from qmlbench.circuits.encodings import EncodingField, EncodingSpec
from qmlbench.circuits.encodings.user import UserCircuit, logical_gates
from qmlbench.circuits.template import Template
from qmlbench.core.errors import InputError, suggest
from qmlbench.core.usercode import Reference, load_reference
from qmlbench.models.base import Run, Space
from qmlbench.models.training.settings import Rate
from qmlbench.models.variational.base import NetworkModel
from qmlbench.models.variational.heads import Head
from qmlbench.models.variational.losses import LOSSES, Loss, cross_entropy, linear
from qmlbench.models.variational.network import Network, Start
from qmlbench.models.variational.observables import Observable, z_on_each

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

_LAYERED = {"encoding", "ansatz", "layers", "reupload"}


def _name_a_file(given: Any) -> Any:
    """`model.qasm` and `model.py:build` are short for the `qasm` and `python` kinds."""
    if not isinstance(given, str):
        return given
    is_file = given.lower().endswith((".qasm", ".qasm3"))
    return {"kind": "qasm", "path": given} if is_file else {"kind": "python", "function": given}


def _own_circuit(spec: EncodingSpec) -> EncodingSpec:
    if not isinstance(spec, UserCircuit):
        raise InputError(f"this takes a `qasm` or `python` circuit, not {spec.kind!r}.")
    return spec


def _known_ansatz(given: Any) -> Any:
    if isinstance(given, str) and given not in ANSATZES and not set(given) & set(".:"):
        raise InputError(f"unknown ansatz {given!r}. {suggest(given, ANSATZES)}")
    return given


def _known_loss(name: str) -> str:
    if name not in ("auto", *LOSSES) and ":" not in name:
        raise InputError(f"unknown loss {name!r}. {suggest(name, LOSSES)}")
    return name


def _as_observables(given: Any) -> Any:
    listed = [given] if isinstance(given, str | Mapping) else given
    if not isinstance(listed, list | tuple):
        return given
    return [{item: 1.0} if isinstance(item, str) else item for item in listed]


def refuse_beside_circuit(settings: Iterable[str]) -> None:
    if both := _LAYERED.intersection(settings):
        raise InputError(f"`circuit` is the whole circuit, so remove `{min(both)}`.")


OwnCircuit = Annotated[
    EncodingField,
    AfterValidator(_own_circuit),
    BeforeValidator(_name_a_file),
    WithJsonSchema({"type": ["string", "object"]}),
]
Observables = Annotated[
    list[dict[str, float]],
    Field(min_length=1),
    BeforeValidator(_as_observables),
    WithJsonSchema({"type": ["string", "object", "array"]}),
]
AnsatzName = Literal["entangling", "entangling_cz", "real", "tree"]


class Variational(NetworkModel):
    """f(x) = ⟨O⟩ after an encoding of x and layers of trained gates, or after your own circuit."""

    kind: str = "variational"
    circuit: OwnCircuit | None = None
    """Your whole circuit (`model.qasm`, `model.py:build`): `x` is features, the rest trained."""
    encoding: EncodingField = Field("angle", validate_default=True)
    """How a row becomes a state."""
    ansatz: Annotated[
        AnsatzName | OwnCircuit, Field(union_mode="left_to_right"), BeforeValidator(_known_ansatz)
    ] = "tree"
    """One trained layer: `tree`, `entangling`, `entangling_cz`, `real` or your own."""
    layers: int = Field(2, ge=0, le=1000)
    """How many layers of the ansatz there are."""
    reupload: bool = False
    """Encode the row again before every layer."""
    observable: Observables | None = None
    """A Pauli string, a mapping of them to coefficients, or a list of either, one per class."""
    readout: Literal["auto", "direct", "bias", "linear"] = "auto"
    """The scores are the observables (`direct`), plus a trained `bias`, or their `linear` map."""
    loss: Annotated[Reference, AfterValidator(_known_loss)] = "auto"
    """`cross_entropy` (the default for classes), `squared`, `linear`, `hinge` or `file.py:name`."""
    sharpness: Rate = 6.0
    """Cross-entropy takes the scores times this as logits."""
    spread: Rate = math.tau
    """Weights start uniform between zero and this."""

    @model_validator(mode="after")
    def _refuse_two_circuits(self) -> Self:
        if self.circuit:
            plain = type(self)()
            refuse_beside_circuit(n for n in _LAYERED if getattr(self, n) != getattr(plain, n))
        return self

    def default_space(self, run: Run) -> Space:
        scalable = self.circuit or self.encoding.scalable
        return {
            "learning_rate": [0.02, 0.05, 0.1, 0.2],
            **({"scale": [0.25, 0.5, 1.0, 2.0]} if scalable else {}),
            **({} if self.circuit else {"layers": [1, 2, 3], "reupload": [False, True]}),
        }

    def qubits(self, run: Run) -> int:
        return (self.circuit or self.encoding).with_facts(run.facts).num_qubits(run.features)

    def network(self, run: Run, own: Mapping[str, Any] = {}) -> Network:
        """`own` holds Python objects that replace `circuit`, `encoding`, `ansatz` or `loss`."""
        whole = own.get("circuit", self.circuit)
        source = own.get("encoding", self.encoding) if whole is None else whole
        encoding = self.encoded(source, run)
        template = encoding.template
        starts = {"θ": Start(size=self.spread), "w": Start(size=self.spread)}
        if whole is None:
            template = self._layered(
                template, self._ansatz(own.get("ansatz", self.ansatz), template.num_qubits)
            )
            starts["w"] = Start("constant", 1.0)
        elif not encoding.num_weights:
            raise InputError(
                f"the circuit needs a vector `x` of {run.features} parameters, one per feature, "
                "and at least one other parameter to train."
            )
        loss = own.get("loss") or self._loss(run)
        observables, head = self._readout(run, template.num_qubits, loss)
        return Network(template, observables, head, encoding.values, starts)

    def _ansatz(self, given: str | EncodingSpec | QuantumCircuit, qubits: int) -> Ansatz:
        if isinstance(given, str):
            return ANSATZES[given]
        layer = given.circuit(qubits) if isinstance(given, EncodingSpec) else given
        if layer.num_qubits != qubits:
            raise InputError(
                f"the ansatz has {layer.num_qubits} qubits, but the encoding has {qubits}."
            )
        layer = logical_gates(layer)
        return lambda onto, index: onto.compose(
            layer.assign_parameters(list(symbols(f"θ{index}", layer.num_parameters))), inplace=True
        )

    def _layered(self, encoding: Template, ansatz: Ansatz) -> Template:
        template = encoding
        for index in range(self.layers):
            if index and self.reupload:
                template = template.then(encoding)
            ansatz(layer := blank(encoding.num_qubits), index)
            template = template.then(self.lowered(layer))
        return template

    def _loss(self, run: Run) -> Loss:
        name = self.loss
        if name == "auto":
            name = "cross_entropy" if run.classes else "squared"
        if not run.classes and name in LOSSES.keys() - {"squared"}:
            raise InputError(f"the `{name}` loss is for classes. For regression use `squared`.")
        return LOSSES.get(name) or load_reference(name)

    def _readout(self, run: Run, qubits: int, loss: Loss) -> tuple[list[Observable], Head]:
        given = len(self.observable or [])
        outputs = run.classes if run.classes > 2 or given == run.classes == 2 else 1
        readout = self.readout
        if readout == "auto":
            readout = "direct" if run.classes and outputs == (given or 1) else "linear"
        everything = z_on_each(qubits)
        observables = list(
            self.observable or everything[: None if readout == "linear" else outputs]
        )
        if readout != "linear" and len(observables) != outputs:
            raise InputError(
                f"`readout: {readout}` needs {outputs} observables, one per score, and there are "
                f"{len(observables)}. List them in `observable`, or use `readout: linear`."
            )
        if loss is linear and readout != "direct":
            raise InputError(
                "the `linear` loss has no minimum with a trained read-out. Use another loss, or "
                "`readout: direct` with an observable for each class."
            )
        sharpness = self.sharpness if loss is cross_entropy else 1.0
        trained = {"matrix": readout == "linear", "bias": readout != "direct"}
        return observables, Head(loss, len(observables), outputs, **trained, sharpness=sharpness)
