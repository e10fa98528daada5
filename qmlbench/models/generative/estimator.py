"""The Born machine for use from Python."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from qmlbench.backends import open_backend
from qmlbench.circuits.template import Template, lower
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Ledger, Meter
from qmlbench.core.seeds import derive_seed
from qmlbench.models.base import Run
from qmlbench.models.generative.born import Born, FittedBorn, draw_samples
from qmlbench.models.training.loop import train

if TYPE_CHECKING:
    from qiskit import QuantumCircuit


class BornMachine:
    """Learns to sample bit strings like those it is fitted on.

    circuit: a Qiskit circuit with a qubit for each bit, all of whose parameters are trained.
    settings: those of the `born_machine` kind, such as `ansatz`, `kernel` and `steps`.

    After `fit`: `weights_` (a circuit's in natural order, or the angles of an ansatz's gates),
    `loss_curve_`, and `probabilities_`, which are the trained circuit's frequencies at `shots`.
    """

    def __init__(
        self,
        circuit: QuantumCircuit | None = None,
        *,
        backend: Any = "native",
        shots: int | None = None,
        random_state: int = 0,
        **settings: Any,
    ) -> None:
        if circuit is not None and (both := {"ansatz", "layers", "entangle"} & settings.keys()):
            raise InputError(f"`circuit` is the whole circuit, so remove `{min(both)}`.")
        self.circuit, self.settings = circuit, Born.parse(settings)
        self.backend, self.shots, self.random_state = open_backend(backend), shots, random_state
        self._meter = Meter()

    @property
    def ledger(self) -> Ledger:
        """What hardware would have run, for the last fit and every sample since."""
        return self._meter.ledger

    def fit(self, bits: ArrayLike) -> Self:
        bits = np.asarray(bits)
        if bits.ndim != 2 or not bits.size or not np.isin(bits, (0, 1)).all():
            raise InputError("`bits` must be a (rows, bits) array of zeros and ones.")
        rows, width = bits.shape
        if self.circuit is not None and self.circuit.num_qubits != width:
            raise InputError(f"the circuit has {self.circuit.num_qubits} qubits for {width} bits.")
        seed = derive_seed(self.random_state)
        run = Run("generative", width, 0, rows, self.shots, seed, self.backend)
        self.settings.check(run)
        self._meter, self._calls, bits = Meter(), 0, bits.astype(np.uint8)
        with self._meter:
            if self.circuit is None:
                fitted = self.settings.fit(run, bits[:, :0], bits, None)
            else:
                fitted = self._fit_own(run, lower(self.circuit), bits)
        self._fitted, self.probabilities_ = fitted, fitted.seen
        self.weights_ = fitted.trained.weights
        self.loss_curve_ = fitted.trained.curves[fitted.trained.best]
        return self

    def _fit_own(self, run: Run, template: Template, bits: np.ndarray) -> FittedBorn:
        """Its angles may be any expressions of its weights."""
        settings, binding, row = self.settings, template.bind([], np.empty((1, 0))), slice(None)
        of_angles = settings.objective(run, template, bits)

        def loss(weights: np.ndarray, rows: np.ndarray, draw: int) -> tuple:
            value, gradient = of_angles(binding.angles(weights, row)[0], rows, draw)
            return value, lambda: binding.pullback(weights, row, gradient()[None])

        def start(rng: np.random.Generator) -> np.ndarray:
            return rng.normal(0, settings.spread, binding.num_weights)

        trained = train(loss, start, len(bits), settings, run.seed)
        return FittedBorn.measured(run, template, trained, binding.angles(trained.weights, row))

    def sample(self, rows: int) -> np.ndarray:
        """(rows, bits). Every call draws anew."""
        if not hasattr(self, "weights_"):
            raise InputError("call `fit` before `sample`.")
        if rows < 1:
            raise InputError(f"`rows` must be at least 1, not {rows}.")
        self._calls += 1
        seed = derive_seed(self.random_state, self._calls)
        with self._meter:
            return draw_samples(self._fitted, self.backend, rows, self.shots, seed)
