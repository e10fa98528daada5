"""The quantum metric learner of Lloyd et al. 2020."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pydantic import Field

from qmlbench.backends import backend_spec, batch_of, open_backend
from qmlbench.backends.gradients import gradient_ledgers, linearizer
from qmlbench.circuits.ansatzes import blank, ring, symbols
from qmlbench.circuits.measurements import overlap_circuit
from qmlbench.circuits.template import Template
from qmlbench.core.ledger import Ledger, unmetered
from qmlbench.core.seeds import derive_rng, derive_seed, draw_ids, row_ids
from qmlbench.models.base import Prediction, Run, Workload
from qmlbench.models.training.settings import BatchSize
from qmlbench.models.variational.base import (
    PUBLISHED_RATES,
    Layers,
    PublishedTraining,
    TrainedModel,
    training_seconds,
)
from qmlbench.models.variational.network import bind, trained_gates

if TYPE_CHECKING:
    from qmlbench.models.training.loop import Objective, Trained


class Embedded(NamedTuple):
    trained: Trained
    examples: np.ndarray  # the training rows that new rows are compared with
    labels: np.ndarray


class MetricLearner(PublishedTraining, TrainedModel):
    """Trains an embedding to overlap within classes and not across; predicts by mean overlap.

    On d + 1 qubits: L × [RX(xᵢ) and H on the last qubit, a ring of RZZ(θ), RY(θ)], then RX and H.
    """

    tasks = frozenset({"classification"})
    space = {"learning_rate": PUBLISHED_RATES, "layers": [1, 3, 4], "scale": [0.5, 1.0, 2.0]}

    kind: str = "metric_learner"
    layers: Layers = 3
    """The number of layers, L."""
    batch_size: BatchSize = 16
    """Rows drawn for each step. Each is paired with a row of another class, and one of its own."""
    within: float = Field(1.0, ge=0)
    """The loss is the mean overlap across classes, less this times the mean within a class."""
    examples: int = Field(32, ge=1)
    """The most training rows of each class that a new row is compared with."""

    def embedding(self, run: Run) -> Template:
        d = run.features
        circuit, x, links = blank(d + 1), symbols("x", d), ring(d + 1)
        for layer in range(self.layers + 1):
            for qubit in range(d):
                circuit.rx(x[qubit], qubit)
            circuit.h(d)
            if layer < self.layers:
                theta = iter(symbols(f"θ{layer}", len(links) + d + 1))
                for link in links:
                    circuit.rzz(next(theta), *link)
                for qubit in range(d + 1):
                    circuit.ry(next(theta), qubit)
        return self.lowered(circuit)

    def workload(self, run: Run, predictions: int) -> Workload:
        qubits = run.features + 1
        backend_spec(run.backend).check(qubits, run.shots)
        embedding = self.once(self.embedding, run)
        pair = overlap_circuit(embedding, "fidelity")
        pairs = self.batch_rows(run.train_size) * len(self._pulls)
        gates = 2 * trained_gates(embedding)
        step = gradient_ledgers(pair, pairs, measured=qubits, trained=gates, shots=run.shots)
        compared = predictions * min(self.examples * run.classes, run.train_size)
        return Workload(
            qubits,
            fit=self.bound(*step),
            predict=Ledger({batch_of(pair, compared, run.shots): 1}),
            certain=False,
            seconds=training_seconds(self, run, pair, *step),
        )

    def fit(self, run: Run, X: np.ndarray, y: np.ndarray, measured: np.ndarray | None) -> Embedded:
        with unmetered():
            from qmlbench.models.training.loop import train

        weights = len(self.once(self.embedding, run).parameters) - run.features
        objective = self.objective(run, X, y)
        trained = train(objective, lambda rng: rng.normal(0, 0.1, weights), len(X), self, run.seed)
        order = derive_rng(run.seed, "examples").permutation(len(X))
        kept = np.concatenate([order[y[order] == label][: self.examples] for label in np.unique(y)])
        return Embedded(trained, X[kept], y[kept])

    def objective(self, run: Run, X: np.ndarray, y: np.ndarray) -> Objective:
        embedding = self.once(self.embedding, run)
        binding, slots = bind(embedding, self.scale * X), embedding.num_slots
        linearize = linearizer(
            open_backend(run.backend),
            overlap_circuit(embedding, "fidelity"),
            trained=[slot + offset for offset in (0, slots) for slot in binding.trained],
            shots=run.shots,
            adjoint=self.gradient == "auto",
        )
        partners, pulls = self.partners(y), self._pulls

        def objective(
            weights: np.ndarray, rows: np.ndarray, draw: int
        ) -> tuple[float, Callable[[], np.ndarray]]:
            # The two losses of an SPSA step have neighbouring ids, and must see the same pairs.
            others = partners(rows, draw // 2)[: len(pulls)]
            pairs = np.column_stack([np.tile(rows, len(pulls)), np.concatenate(others)]).ravel()
            angles = binding.angles(weights, pairs).reshape(-1, 2 * slots)
            outcomes, pullback = linearize(angles, draw)
            factors = np.repeat(pulls, len(rows)) / len(rows)

            def gradient() -> np.ndarray:
                cotangent = np.zeros_like(outcomes)
                cotangent[:, 0] = factors
                return binding.pullback(weights, pairs, pullback(cotangent).reshape(-1, slots))

            return float(factors @ outcomes[:, 0]), gradient

        return objective

    def predict(self, run: Run, fitted: Embedded, X: np.ndarray) -> Prediction:
        embedding, seed = self.once(self.embedding, run), derive_seed(run.seed, "predict")
        new, known = (
            bind(embedding, self.scale * rows).angles(fitted.trained.weights, slice(None))
            for rows in (X, fitted.examples)
        )
        overlaps = open_backend(run.backend).overlaps(
            embedding,
            new,
            known,
            shots=run.shots,
            left_ids=draw_ids(seed, row_ids(X)),
            right_ids=draw_ids(seed, np.arange(len(known))),
        )
        members = np.eye(run.classes)[fitted.labels]
        means = overlaps @ (members / members.sum(axis=0).clip(1))
        shares = np.maximum(means, 1e-300 * members.any(axis=0))
        return Prediction(shares.argmax(axis=1), means, shares / shares.sum(axis=1, keepdims=True))

    @property
    def _pulls(self) -> list[float]:
        """The loss's factors on overlaps across classes and, if they count, within them."""
        return [1.0, -self.within] if self.within else [1.0]

    def partners(self, y: np.ndarray) -> Callable[[np.ndarray, int], list[np.ndarray]]:
        """(rows, draw id) -> for each a random row of another class, and one of its own."""
        order = np.argsort(y, kind="stable")
        place, counts = np.argsort(order), np.bincount(y)
        sizes, firsts = counts[y], (np.cumsum(counts) - counts)[y]

        def draw_partners(rows: np.ndarray, draw: int) -> list[np.ndarray]:
            luck = (draw_ids(draw, rows) >> np.uint64(1)).astype(np.int64)
            size, first = sizes[rows], firsts[rows]
            across = (first + size + luck % np.maximum(len(y) - size, 1)) % len(y)
            within = (
                first + (place[rows] - first + 1 + (luck >> 32) % np.maximum(size - 1, 1)) % size
            )
            return [order[across], order[within]]

        return draw_partners
