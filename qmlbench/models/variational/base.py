"""What the pipeline needs of any model that is one trained `Network`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import numpy as np
from pydantic import Field

from qmlbench.backends import backend_spec, open_backend
from qmlbench.circuits.ansatzes import Ansatz, blank
from qmlbench.circuits.encodings import EncodingSpec, build_encoding
from qmlbench.circuits.template import Template, lower
from qmlbench.core.hashing import digest
from qmlbench.core.ledger import Ledger, unmetered
from qmlbench.models.base import (
    MOST_SIMULATED_QUBITS,
    Prediction,
    QuantumModel,
    Records,
    Run,
    Workload,
)
from qmlbench.models.training.settings import Rate, Steps, Training
from qmlbench.models.variational.heads import multiclass_head
from qmlbench.models.variational.network import Network
from qmlbench.models.variational.observables import z_on_each

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

    from qmlbench.circuits.encodings.encoding import Encoding
    from qmlbench.models.variational.fitting import Fitted

Layers = Annotated[int, Field(ge=1, le=1000)]
PUBLISHED_RATES = [0.001, 0.01, 0.1]

T = TypeVar("T")

_USUAL_STEPS = 1500  # how soon the stopping rule tends to end a longer limit
_built: dict[str, Any] = {}


class CircuitModel(QuantumModel):
    scale: Rate = 1.0
    """Multiplies the features before they enter the circuit."""
    entangle: bool = True
    """False gives the product-state twin, which has no gate on more than one qubit."""

    def once(self, build: Callable[[Run], T], run: Run) -> T:
        """What a method builds, shared by all folds, budgets and ways of training it."""
        settings = self.fingerprint(exclude={*Training.model_fields, "scale"})
        key = digest(build.__qualname__, settings, run.features, run.classes, dict(run.facts))
        if key not in _built:
            with unmetered():
                _built[key] = build(run)
        return _built[key]

    def noiseless(self, run: Run, fitted: Any, X: np.ndarray) -> Prediction | None:
        exact = replace(run, backend="native", shots=None)
        fits = self.workload(run, 1).qubits <= MOST_SIMULATED_QUBITS
        return self.predict(exact, fitted, X) if fits else None

    def twinned(self, circuit: QuantumCircuit) -> QuantumCircuit:
        from qmlbench.circuits.encodings.encoding import without_entanglers

        return circuit if self.entangle else without_entanglers(circuit)

    def lowered(self, circuit: QuantumCircuit) -> Template:
        return lower(self.twinned(circuit))

    def encoded(self, given: EncodingSpec | QuantumCircuit, run: Run) -> Encoding:
        if not isinstance(given, EncodingSpec):
            return build_encoding(self.twinned(given), run.features)
        twin = {} if self.entangle else {"entangle": False}
        return build_encoding(given.with_facts(run.facts).model_copy(update=twin), run.features)

    def stacked(self, first: Template, ansatz: Ansatz, layers: int) -> Template:
        """`first`, and then layers of an ansatz on the same qubits."""
        circuit = blank(first.num_qubits)
        for layer in range(layers):
            ansatz(circuit, layer)
        return first.then(self.lowered(circuit))


class TrainedModel(CircuitModel, Training):
    """Its `fit` returns something with a `trained`, as the training loop gave it."""

    def remarks(self, fitted: Any) -> list[str]:
        return fitted.trained.remarks()

    def records(
        self, run: Run, fitted: Any, X: np.ndarray, y: np.ndarray, *, diagnose: bool
    ) -> Records:
        return {"losses": fitted.trained.loss_table()}


class NetworkModel(TrainedModel):
    def qubits(self, run: Run) -> int:
        """The width, known before anything is built, so that too wide a model is refused fast."""
        return run.features

    def network(self, run: Run) -> Network:
        raise NotImplementedError

    def workload(self, run: Run, predictions: int) -> Workload:
        backend_spec(run.backend).check(self.qubits(run), run.shots)
        network = self.once(self.network, run)
        step = network.step_ledgers(self.batch_rows(run.train_size), run.shots)
        return Workload(
            network.template.num_qubits,
            fit=self.bound(*step),
            predict=network.prediction_ledger(predictions, run.shots),
            certain=self.takes_every_step,
            seconds=training_seconds(self, run, network.template, *step),
        )

    def fit(self, run: Run, X: np.ndarray, y: np.ndarray, measured: np.ndarray | None) -> Fitted:
        with unmetered():
            from qmlbench.models.variational.fitting import fit_network

        return fit_network(
            self.once(self.network, run),
            self.scale * X,
            y,
            classes=run.classes,
            settings=self,
            backend=open_backend(run.backend),
            shots=run.shots,
            seed=run.seed,
        )

    def predict(self, run: Run, fitted: Fitted, X: np.ndarray) -> Prediction:
        return fitted.predict(self.scale * X, open_backend(run.backend), run.shots)

    def records(
        self, run: Run, fitted: Any, X: np.ndarray, y: np.ndarray, *, diagnose: bool
    ) -> Records:
        from qmlbench.models.variational.diagnosis import diagnosis

        curves = super().records(run, fitted, X, y, diagnose=diagnose)
        return curves | diagnosis(fitted, self.scale * X, y) if diagnose else curves


class PublishedTraining(Training):
    """As in Bowles, Ahmed and Schuld 2024: Adam on batches of 32, until the loss levels off."""

    learning_rate: Rate = 0.01
    """Adam's rate, or SPSA's first gain."""
    steps: Steps = 10_000
    """The most gradient evaluations in one restart."""


class Preset(PublishedTraining, NetworkModel):
    """A published two-class model. With more classes, a softmax layer reads ⟨Z⟩ of every qubit."""

    tasks = frozenset({"classification"})

    def definition(self, run: Run) -> Network:
        raise NotImplementedError

    def network(self, run: Run) -> Network:
        network, qubits = self.definition(run), self.qubits(run)
        if run.classes <= 2:
            return network
        head = multiclass_head(qubits, run.classes)
        return replace(network, observables=z_on_each(qubits), head=head)


def training_seconds(
    settings: Training, run: Run, template: Template, loss: Ledger, gradient: Ledger
) -> float:
    """A rough CPU time for one fit: a fixed cost a step, and a cost for each amplitude updated."""
    backend = backend_spec(run.backend)
    if run.shots is None and settings.gradient == "auto" and backend.has_adjoint:
        overhead, passes = 1e-4, 3 * loss.circuits
    else:
        overhead, passes = 4e-4, (loss * 2 if settings.perturbs else loss + gradient).circuits
    amplitudes = 2.0 ** (template.num_qubits * (2 if backend.noisy and not backend.paid else 1))
    gate = backend.gate_seconds + 1.2e-10 * (amplitudes + 48)
    step = overhead + passes * len(template.gates) * gate
    steps = settings.steps if settings.window is None else min(settings.steps, _USUAL_STEPS)
    return settings.restarts * steps * step
