"""A variational model in full: a circuit, what is measured at its end, and a classical head."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from qmlbench.backends import batch_of
from qmlbench.backends.gradients import gradient_ledgers
from qmlbench.circuits.template import Template
from qmlbench.core.ledger import Ledger
from qmlbench.models.variational.heads import Head
from qmlbench.models.variational.observables import Measurement, Observable, plan_measurements

if TYPE_CHECKING:
    from qmlbench.circuits.expressions import Binding

_CHUNK_NUMBERS = 2**24  # angles and probabilities held at once while predicting


class Start(NamedTuple):
    """How weights start: uniform on [0, size), normal with deviation `size`, or at `size`."""

    law: Literal["uniform", "normal", "constant"] = "uniform"
    size: float = 2 * np.pi

    def draw(self, rng: np.random.Generator) -> float:
        return self.size if self.law == "constant" else getattr(rng, self.law)(0, self.size)


@dataclass(frozen=True, eq=False)
class Network:
    """The circuit's vector `x` takes `values(X)`, and its other parameters are trained.

    A flat vector of weights holds the circuit's, in natural order, and then the head's.
    """

    template: Template
    observables: Sequence[Observable]
    head: Head
    values: Callable[[np.ndarray], np.ndarray] = np.asarray
    starts: Mapping[str, Start] = field(default_factory=dict)  # by the vector's first letter

    @cached_property
    def measurements(self) -> list[Measurement]:
        return plan_measurements(self.template, self.observables)

    @cached_property
    def weight_names(self) -> list[str]:
        return [name for name in self.template.parameters if not name.startswith("x[")]

    @cached_property
    def trained_gates(self) -> int:
        return trained_gates(self.template)

    def start(self, rng: np.random.Generator) -> np.ndarray:
        circuit = [self.starts.get(name[0], Start()).draw(rng) for name in self.weight_names]
        return np.append(circuit, self.head.start(rng))

    def bind(self, X: np.ndarray) -> Binding:
        return bind(self.template, self.values(X))

    def chunks(self, rows: int) -> list[slice]:
        """The pieces in which `rows` rows are predicted."""
        outcomes = 2 ** max(len(measurement.qubits) for measurement in self.measurements)
        size = max(1, _CHUNK_NUMBERS // (outcomes + self.template.num_slots))
        return [slice(first, min(first + size, rows)) for first in range(0, rows, size)]

    def step_ledgers(self, rows: int, shots: int | None) -> tuple[Ledger, Ledger]:
        """What the loss on a batch costs, and what its gradient adds."""
        losses, gradients = zip(
            *(
                gradient_ledgers(
                    m.template,
                    rows,
                    measured=len(m.qubits),
                    trained=self.trained_gates,
                    shots=shots,
                )
                for m in self.measurements
            ),
            strict=True,
        )
        return sum(losses, Ledger()), sum(gradients, Ledger())

    def prediction_ledger(self, rows: int, shots: int | None) -> Ledger:
        batches = Counter(
            batch_of(measurement.template, chunk.stop - chunk.start, shots)
            for chunk in self.chunks(rows)
            for measurement in self.measurements
        )
        return Ledger(dict(batches))


def bind(template: Template, values: np.ndarray) -> Binding:
    """The template with (rows, inputs) values for its vector `x`."""
    columns = [i for i, name in enumerate(template.parameters) if name.startswith("x[")]
    return template.bind(columns, values)


def trained_gates(template: Template) -> int:
    """How many gates have an angle that depends on a weight: those that are shifted."""
    inputs = sum(name.startswith("x[") for name in template.parameters)
    return len(bind(template, np.empty((0, inputs))).trained)
