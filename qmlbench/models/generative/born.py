"""The Born machine: a circuit whose measured bits are trained to resemble the data, by MMD².

See Liu and Wang 2018 (arXiv:1804.04168) and Coyle et al. 2020 (arXiv:1904.02214).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, NonNegativeFloat, model_validator

from qmlbench.backends import backend_spec, batch_of, open_backend
from qmlbench.backends.gradients import gradient_ledgers, linearizer
from qmlbench.backends.outcomes import bits_of
from qmlbench.circuits import born
from qmlbench.circuits.template import Template
from qmlbench.core.budgets import as_list
from qmlbench.core.distributions import MOST_BITS, frequencies
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Ledger, unmetered
from qmlbench.core.seeds import derive_rng, derive_seed, draw_ids
from qmlbench.models.base import Fold, Prediction, QuantumModel, Records, Run, Space, Workload
from qmlbench.models.generative.base import Generator
from qmlbench.models.generative.mmd import MMD
from qmlbench.models.training.loop import Objective, Trained, train
from qmlbench.models.training.settings import BatchSize, Rate, Training
from qmlbench.models.variational.base import training_seconds

if TYPE_CHECKING:
    from qmlbench.backends.backend import Backend

MOST_QUBITS = 26  # training holds a few vectors of 2**n numbers, on any backend
_FEWEST_SHOTS = 100  # no device asks for more in a circuit
_COMPARED_OUTCOMES = 256


@dataclass(frozen=True)
class FittedBorn:
    template: Template
    trained: Trained
    angles: np.ndarray  # (1, slots)
    seen: np.ndarray  # (2**n,) the trained circuit's frequencies, at the run's shots

    @classmethod
    def measured(cls, run: Run, template: Template, trained: Trained, angles: np.ndarray) -> Self:
        backend, draws = open_backend(run.backend), draw_ids(derive_seed(run.seed, "trained"))
        seen = backend.frequencies(template, angles, shots=run.shots, draws=draws)[0]
        return cls(template, trained, angles, seen)


class Born(Generator, QuantumModel, Training):
    """A circuit whose measured bits are the samples, trained on MMD²."""

    kind: str = "born_machine"
    ansatz: Literal["layered", "ising"] = "layered"
    """`layered` (rotations and chains of CNOTs) or `ising` (H, a ZZ and Z phase, rotations)."""
    layers: int | None = Field(None, ge=1, le=1000)
    """How often the ansatz repeats. By default 3 for `layered`, and 1 for `ising`."""
    entangle: bool = True
    """False gives the product-state twin, which has no gate on more than one qubit."""
    kernel: Literal["gaussian", "delta"] = "gaussian"
    """The MMD's kernel: a Gaussian of the Hamming distance, or 1 for equal strings alone."""
    bandwidths: (
        Annotated[list[NonNegativeFloat], Field(min_length=1), BeforeValidator(as_list)] | None
    ) = None
    """The σ² of the Gaussians that are averaged. By default 1/4, and a quarter of the bits."""
    spread: Rate = 0.3
    """The standard deviation of the first weights."""
    learning_rate: Rate = 0.1
    """Adam's rate, or SPSA's first gain."""
    batch_size: BatchSize = None
    """Training rows drawn for each step. By default all, since they cost no more circuits."""

    @model_validator(mode="after")
    def _refuse_idle_bandwidths(self) -> Self:
        if self.kernel == "delta" and self.bandwidths:
            raise InputError("the delta kernel has no bandwidth. Remove `bandwidths`.")
        return self

    def default_space(self, run: Run) -> Space:
        space: dict[str, list] = {"spread": [0.1, 0.3, 1.0]}
        space["layers"] = [3, 2, 4, 6] if self.ansatz == "layered" else [1, 2]
        if not self.bandwidths:
            space["kernel"] = ["gaussian", "delta"]
        if self.optimizer != "lbfgs":
            space["learning_rate"] = [0.03, 0.1, 0.2]
        # An exact loss suits L-BFGS, unless the user has set something that only Adam heeds.
        chosen = {*self.model_fields_set, *self.search}
        if run.shots is None and not chosen & {"learning_rate", "gradient", "batch_size"}:
            space["optimizer"] = ["adam", "lbfgs"]
        return space

    def template(self, qubits: int) -> Template:
        draw, usual = (born.layered, 3) if self.ansatz == "layered" else (born.ising, 1)
        return draw(qubits, self.layers or usual, entangle=self.entangle)

    def check(self, run: Run) -> None:
        backend = backend_spec(run.backend)
        if run.features > MOST_QUBITS:
            raise InputError(
                f"a Born machine has a qubit for each of the {run.features} bits, and the limit "
                f"is {MOST_QUBITS}. Use fewer bits."
            )
        if backend.mitigation:
            raise InputError(
                "mitigation corrects averages, and a generator's output is single samples. "
                "Use a backend without `mitigation`: training then adapts to the noise."
            )
        backend.check(run.features, run.shots)

    def workload(self, run: Run, predictions: int) -> Workload:
        self.check(run)
        n, template = run.features, self.template(run.features)
        step = gradient_ledgers(
            template, 1, measured=n, trained=template.num_slots, shots=run.shots
        )
        return Workload(
            n,
            fit=self.bound(*step) + step[0],
            predict=Ledger({batch_of(template, *_circuits_for(predictions, run.shots)): 1}),
            certain=self.takes_every_step,
            seconds=training_seconds(self, run, template, *step),
        )

    def fit(self, run: Run, X: np.ndarray, y: np.ndarray, measured: Any) -> FittedBorn:
        """No two gates of an ansatz share a weight, so it trains their angles themselves."""
        template = self.template(run.features)

        def start(rng: np.random.Generator) -> np.ndarray:
            return template.angles(rng.normal(0, self.spread, (1, len(template.parameters))))[0]

        trained = train(self.objective(run, template, y), start, len(y), self, run.seed)
        return FittedBorn.measured(run, template, trained, trained.weights[None])

    def objective(self, run: Run, template: Template, bits: np.ndarray) -> Objective:
        """From the angles to MMD² with `bits`. With shots, it and its gradient are unbiased."""
        mmd = MMD(run.features, [0] if self.kernel == "delta" else self.bandwidths)
        whole, shots, adjoint = frequencies(bits), run.shots, self.gradient == "auto"
        linearize = linearizer(open_backend(run.backend), template, shots=shots, adjoint=adjoint)

        def loss(angles: np.ndarray, rows: np.ndarray, draw: int) -> tuple:
            seen, pullback = linearize(angles[None], draw)
            target = whole if len(rows) == len(bits) else frequencies(bits[rows])
            value, slopes = mmd.with_gradient(target, seen[0])
            if shots:
                value -= mmd.shot_bias(seen[0], shots)
            return value, lambda: pullback(slopes[None])[0]

        return loss

    def predict(self, run: Run, fitted: FittedBorn, X: np.ndarray) -> Prediction:
        backend, rows, exact = open_backend(run.backend), len(X), None
        samples = draw_samples(fitted, backend, rows, run.shots, derive_seed(run.seed, rows))
        if run.features <= MOST_BITS and not backend.spec.paid:
            with unmetered():  # it serves the score; a real device is scored on its samples
                exact = backend.frequencies(fitted.template, fitted.angles)[0]
        return Prediction(samples, distribution=exact)

    def held_out(
        self,
        run: Run,
        X: np.ndarray,
        y: np.ndarray,
        measured: np.ndarray | None,
        folds: Sequence[Fold],
    ) -> Iterator[Prediction]:
        """Tuning sees only what the run's shots measured, as it would on a device."""
        for kept, _ in folds:
            yield Prediction(y[:0], distribution=self.fit(run, X[kept], y[kept], None).seen)

    def remarks(self, fitted: FittedBorn) -> list[str]:
        return fitted.trained.remarks()

    def records(
        self, run: Run, fitted: FittedBorn, X: np.ndarray, y: np.ndarray, *, diagnose: bool
    ) -> Records:
        records: Records = {"losses": fitted.trained.loss_table()}
        if backend_spec(run.backend).noisy and run.features <= MOST_BITS:
            ideal = open_backend("native").frequencies(fitted.template, fitted.angles)[0]
            shown = np.argsort(-ideal, kind="stable")[:_COMPARED_OUTCOMES]
            columns = {"entry": shown, "measured": fitted.seen[shown], "simulated": ideal[shown]}
            records["hardware"] = {name: values.tolist() for name, values in columns.items()}
        return records


def draw_samples(
    fitted: FittedBorn, backend: Backend, rows: int, shots: int | None, seed: int
) -> np.ndarray:
    """(rows, n) bits: a shot each, or in an exact run draws from one simulated distribution."""
    template, (circuits, each) = fitted.template, _circuits_for(rows, shots)
    if each is None:
        chances = backend.frequencies(template, fitted.angles)[0].clip(0)
        drawn = derive_rng(seed, "samples").choice(len(chances), rows, p=chances / chances.sum())
        return bits_of(drawn, template.num_qubits)
    angles, draws = fitted.angles.repeat(circuits, axis=0), draw_ids(seed, np.arange(circuits))
    bits = backend.samples(template, angles, shots=each, draws=draws)
    return bits.reshape(-1, template.num_qubits)[:rows]


def _circuits_for(rows: int, shots: int | None) -> tuple[int, int | None]:
    """The circuits, and the shots of each, that give `rows` samples within a device's limits."""
    if shots is None:
        return 1, None
    each = min(shots, max(rows, _FEWEST_SHOTS))
    return -(-rows // each), each
