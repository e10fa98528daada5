"""Minimise a loss over batches of rows, from several starts, until it stops falling."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from qmlbench.core.jit import compiled
from qmlbench.core.seeds import derive_rng, derive_seed
from qmlbench.models.training.optimizers import OPTIMIZERS
from qmlbench.models.training.settings import Training

Objective = Callable[[np.ndarray, np.ndarray, int], tuple[float, Callable[[], np.ndarray]]]
"""(weights, positions of a batch's rows, draw id) -> (loss, a function giving its gradient).

The draw id is new at every call. SPSA never asks for the gradient, so its circuits never run.
"""

_BATCHES_AHEAD = 64
_CURVE_POINTS = 100
_EXPLOSION = 1e9  # growth of the loss that counts as divergence


class TrainingDiverged(ArithmeticError):
    """The loss has exploded, or a weight is no longer a finite number."""


@dataclass(frozen=True)
class Trained:
    weights: np.ndarray
    curves: tuple[np.ndarray, ...]  # for each restart, the batch loss at every step
    best: int  # the restart that was kept
    step_limit: bool  # it was still going when its steps ran out

    def remarks(self) -> list[str]:
        return ["step_limit"] if self.step_limit else []

    def loss_table(self) -> dict[str, list]:
        """Columns of the `losses` table, with long curves averaged over runs of steps."""
        points = [
            (restart, int(steps[0]), float(curve[steps].mean()))
            for restart, curve in enumerate(self.curves)
            for steps in np.array_split(np.arange(len(curve)), _CURVE_POINTS)
            if len(steps)
        ]
        return {name: [p[i] for p in points] for i, name in enumerate(("restart", "step", "loss"))}


def train(
    objective: Objective,
    start: Callable[[np.random.Generator], np.ndarray],
    rows: int,
    settings: Training,
    seed: int,
) -> Trained:
    """Fit the flat vector of weights that `start` draws, on `rows` training rows."""
    ends, descents = [], []
    for restart in range(settings.restarts):
        weights = np.array(start(derive_rng(seed, "start", restart)), np.float64)
        descent = Descent(objective, rows, settings, derive_seed(seed, "descent", restart))
        weights = OPTIMIZERS[settings.optimizer](descent, weights, settings)
        if not np.isfinite(weights).all():
            raise descent.diverged()
        ends.append(weights)
        descents.append(descent)
    best = int(np.argmin([descent.final_loss for descent in descents]))
    curves = tuple(descent.losses[: descent.step].copy() for descent in descents)
    return Trained(ends[best], curves, best, not descents[best].converged)


class Descent:
    """One restart. An optimiser asks it for gradients for as long as it is `running`."""

    def __init__(self, objective: Objective, rows: int, settings: Training, seed: int) -> None:
        self.losses = np.empty(settings.steps)
        self.step = 0
        self.converged = False
        self._ceiling = math.inf
        self._objective = objective
        self._perturbation = settings.perturbation if settings.perturbs else 0.0
        self._window = settings.window or 0
        self._batches = _batches(rows, settings.batch_rows(rows), derive_rng(seed, "batches"))
        self._rng = derive_rng(seed, "directions")
        self._first_draw = seed << 31

    @property
    def running(self) -> bool:
        return self.step < len(self.losses) and not self.converged

    @property
    def final_loss(self) -> float:
        """Averaged over the last tenth of the steps, because one batch's loss is noisy."""
        return float(self.losses[self.step * 9 // 10 : self.step].mean()) if self.step else 0.0

    def evaluate(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Take a step's measurements: the loss on the next batch, and its gradient."""
        rows, draw = next(self._batches), self._first_draw + 2 * self.step
        if self._perturbation:
            loss, gradient = self._perturb(weights, rows, draw)
        else:
            loss, differentiate = self._objective(weights, rows, draw)
            gradient = differentiate()
        if not self.step:
            self._ceiling = _EXPLOSION * (1 + abs(loss))
        if not abs(loss) < self._ceiling:
            raise self.diverged()
        self.losses[self.step] = loss
        self.step += 1
        if 0 < 2 * self._window <= self.step:
            self.converged = _has_levelled_off(self.losses, self.step, self._window)
        return loss, gradient

    def diverged(self) -> TrainingDiverged:
        return TrainingDiverged(
            f"training diverged after {self.step} steps. Lower `learning_rate`, or scale the data."
        )

    def _perturb(
        self, weights: np.ndarray, rows: np.ndarray, draw: int
    ) -> tuple[float, np.ndarray]:
        """Spall's simultaneous perturbation, with his schedule for its size."""
        size = self._perturbation / (self.step + 1) ** 0.101
        move = np.where(self._rng.random(len(weights)) < 0.5, size, -size)
        above = self._objective(weights + move, rows, draw)[0]
        below = self._objective(weights - move, rows, draw + 1)[0]
        return (above + below) / 2, (above - below) / (2 * move)


def _batches(rows: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Endless independent batches, none of which holds a row twice."""
    order = np.arange(rows)
    if size == rows:
        yield from repeat(order)
    while True:
        yield from _deal(order, rng.random((_BATCHES_AHEAD, size)))


@compiled("i8[:, ::1](i8[::1], f8[:, ::1])")
def _deal(order: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """A partial Fisher–Yates shuffle of `order` for each row of (batches, size) uniforms."""
    batches = np.empty(uniforms.shape, np.int64)
    for batch in range(len(uniforms)):
        for i in range(uniforms.shape[1]):
            j = i + int(uniforms[batch, i] * (len(order) - i))
            order[i], order[j] = order[j], order[i]
            batches[batch, i] = order[i]
    return batches


@compiled("b1(f8[::1], i8, i8)")
def _has_levelled_off(losses: np.ndarray, steps: int, window: int) -> bool:
    """Whether the means of the last two windows differ by at most sd / (2 √window)."""
    earlier = later = squares = 0.0
    for step in range(steps - window, steps):
        earlier += losses[step - window] - losses[steps - 1]
        offset = losses[step] - losses[steps - 1]  # centred, so that squares do not cancel
        later += offset
        squares += offset * offset
    variance = max(squares / window - (later / window) ** 2, 0.0)
    return abs(later - earlier) / window <= math.sqrt(variance / window) / 2 + 1e-12
