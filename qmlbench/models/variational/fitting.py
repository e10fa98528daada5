"""Training a network on a backend, and predicting with it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from qmlbench.backends.backend import Backend
from qmlbench.backends.gradients import Linearize, Pullback, linearizer
from qmlbench.core.errors import InputError
from qmlbench.core.seeds import derive_seed, draw_ids, row_ids
from qmlbench.models.base import Prediction
from qmlbench.models.training.loop import Objective, Trained, train
from qmlbench.models.training.settings import Training
from qmlbench.models.variational.heads import class_scores
from qmlbench.models.variational.network import Network
from qmlbench.models.variational.observables import Measurement


@dataclass(frozen=True)
class Fitted:
    network: Network
    trained: Trained
    classes: int  # zero for regression
    seed: int
    centre: float = 0.0  # a regression's prediction is centre + spread · score
    spread: float = 1.0

    def predict(self, X: np.ndarray, backend: Backend, shots: int | None) -> Prediction:
        """One circuit a row for each measurement basis. A row's draw depends on that row alone."""
        parts = [self._measure(X[rows], backend, shots) for rows in self.network.chunks(len(X))]
        scores = self._scores(np.concatenate([values for values, _ in parts]))
        if not self.classes:
            return Prediction(self.centre + self.spread * scores[:, 0])
        votes = [votes for _, votes in parts if votes is not None]
        return Prediction(
            class_scores(scores).argmax(axis=1),
            class_scores(scores),
            self.network.head.probabilities(scores),
            np.concatenate(votes) if votes else None,
        )

    def angles(self, X: np.ndarray) -> np.ndarray:
        weights = self.trained.weights[: len(self.network.weight_names)]
        return self.network.bind(X).angles(weights, slice(None))

    def _scores(self, values: np.ndarray) -> np.ndarray:
        weights = self.trained.weights[len(self.network.weight_names) :]
        # Rounded, so that a tie goes to the first class and not to rounding error.
        return self.network.head.scores(values, weights).round(13)

    def _measure(
        self, X: np.ndarray, backend: Backend, shots: int | None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Expectation values, and the chance of each label if one shot alone decided it."""
        angles, ids = self.angles(X), draw_ids(derive_seed(self.seed, "predict"), row_ids(X))
        values = np.zeros((len(X), len(self.network.observables)))
        for index, m in enumerate(self.network.measurements):
            frequencies = backend.frequencies(
                m.template, angles, qubits=m.qubits, shots=shots, draws=draw_ids(ids, index)
            )
            values += frequencies @ m.table
        if not self.classes or len(self.network.measurements) > 1:
            return values, None
        labels = class_scores(self._scores(m.table)).argmax(axis=1)
        return values, frequencies @ np.eye(self.classes)[labels]


def fit_network(
    network: Network,
    X: np.ndarray,
    y: np.ndarray,
    *,
    classes: int,
    settings: Training,
    backend: Backend,
    shots: int | None,
    seed: int,
    initial_weights: np.ndarray | None = None,
) -> Fitted:
    """Train on class codes below `classes`, or on numbers where `classes` is zero."""
    centre, spread = 0.0, 1.0
    if not classes and network.head.matrix:
        centre, spread = float(y.mean()), float(y.std()) or 1.0
    targets = targets_of((y - centre) / spread, classes, network.head.outputs)

    def start(rng: np.random.Generator) -> np.ndarray:
        weights = network.start(rng)
        if initial_weights is None:
            return weights
        if len(initial_weights) not in (len(network.weight_names), len(weights)):
            raise InputError(
                f"the circuit has {len(network.weight_names)} weights, "
                f"but `initial_weights` holds {len(initial_weights)}."
            )
        return np.append(initial_weights, weights[len(initial_weights) :])

    objective = mean_loss(network, X, targets, backend, shots, settings.gradient == "auto")
    trained = train(objective, start, len(X), settings, seed)
    return Fitted(network, trained, classes, seed, centre, spread)


def targets_of(y: np.ndarray, classes: int, outputs: int) -> np.ndarray:
    """(rows,) labels -> (rows, outputs): numbers as they are, and classes as signs."""
    if not classes:
        return y[:, None]
    return np.where(y[:, None] == np.arange(classes)[-outputs:], 1.0, -1.0)


def mean_loss(
    network: Network,
    X: np.ndarray,
    targets: np.ndarray,
    backend: Backend,
    shots: int | None,
    adjoint: bool = True,
) -> Objective:
    """The loss on a batch of rows. Its gradient runs back through head, circuit and angles."""
    binding, head = network.bind(X), network.head
    split = binding.num_weights
    prepare = partial(linearizer, backend, trained=binding.trained, shots=shots, adjoint=adjoint)
    expect = _summed([_reading(m, i, prepare) for i, m in enumerate(network.measurements)])

    def objective(
        weights: np.ndarray, rows: np.ndarray, draw: int
    ) -> tuple[float, Callable[[], np.ndarray]]:
        in_circuit = weights[:split]
        values, pullback = expect(binding.angles(in_circuit, rows), draw)
        loss, by_values, by_head = head.differentiate(
            values, weights[split:], targets.take(rows, 0)
        )

        def gradient() -> np.ndarray:
            slopes = binding.pullback(in_circuit, rows, pullback(by_values))
            if len(by_head):
                slopes = np.concatenate((slopes, by_head))
            return slopes / float(len(rows))

        return loss / len(rows), gradient

    return objective


def _reading(measurement: Measurement, index: int, prepare: Callable[..., Linearize]) -> Linearize:
    """(angles, draw id) -> one basis's share of the observables' values, and its pullback."""
    linearize = prepare(measurement.template, qubits=measurement.qubits)
    table, transposed = measurement.table, measurement.table.T.copy()

    def read(angles: np.ndarray, draw: int) -> tuple[np.ndarray, Pullback]:
        probabilities, pullback = linearize(angles, draw, index)
        return probabilities.dot(table), lambda slopes: pullback(slopes.dot(transposed))

    return read


def _summed(readings: list[Linearize]) -> Linearize:
    def read_all(angles: np.ndarray, draw: int) -> tuple[Any, Callable]:
        values, pullbacks = zip(*(read(angles, draw) for read in readings), strict=True)
        return sum(values), lambda slopes: sum(pullback(slopes) for pullback in pullbacks)

    return read_all if len(readings) > 1 else readings[0]
