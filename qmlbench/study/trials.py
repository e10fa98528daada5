"""The trials of one run: their label-free circuits, and their cross-validated errors."""

from copy import copy
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qmlbench.core.ledger import Ledger, Meter
from qmlbench.core.parallel import spread
from qmlbench.datasets import Split
from qmlbench.models.base import Fold
from qmlbench.study.contender import Budget, Contender, Subject
from qmlbench.study.failures import ModelFailed, finite, model_code
from qmlbench.study.layout import pieces_folder
from qmlbench.study.pieces import Piece, stored
from qmlbench.study.search import Trial
from qmlbench.tasks import TASKS


class Tried(NamedTuple):
    error: float
    ledger: Ledger
    measuring: Ledger
    problem: str = ""


class Trials:
    """One model on one replicate of a dataset, at one budget. With `keep`, pieces are stored."""

    def __init__(
        self,
        contender: Contender,
        subject: Subject,
        rows: Split,
        replicate: int,
        budget: Budget,
        *,
        keep: bool = True,
    ) -> None:
        self.contender, self.subject, self.rows = contender, subject, rows
        self.replicate, self.budget, self.keep = replicate, budget, keep
        self.run = contender.run(subject, budget, replicate)
        self.search = contender.search(self.run)
        self.task = TASKS[subject.data.task](subject.data, contender.settings.match_on)
        self.train = rows.train[: budget.train_size]
        self.y = subject.data.y[self.train]
        self._inputs: dict[str, np.ndarray] = {}
        self._measured: dict[str, Piece] = {}

    def measure_all(self) -> None:
        """Run and store the label-free circuits of every trial."""
        # In the order of `_tune`, so that a replay comes to whatever is waiting in a queue.
        for _, trial in sorted({t.measurement or "": t for t in self.search.trials}.items()):
            try:
                with model_code():
                    self._measurement(trial)
            except ModelFailed:
                pass  # tuning meets the same failure, and reports it
        self._measured = {}

    def _tune(self, workers: int) -> list[Tried]:
        trials = self.search.trials
        order = sorted(range(len(trials)), key=lambda i: trials[i].measurement or "")
        tried = dict(
            zip(order, spread(lambda i: self._try(trials[i]), order, workers), strict=True)
        )
        return [tried[i] for i in range(len(trials))]

    def _try(self, trial: Trial) -> Tried:
        meter, measuring, error = Meter(), Ledger(), 0.0
        try:
            with model_code():
                measured, measuring = self._measurement(trial)
                if folds := self._folds:
                    X = self._training_inputs(trial)
                    with meter:
                        held_out = list(trial.model.held_out(self.run, X, self.y, measured, folds))
                    error = self.task.cross_validated_error([*map(finite, held_out)], folds, self.y)
        except ModelFailed as failure:
            return Tried(np.inf, meter.ledger, measuring, str(failure))
        # Rounded, so that a difference in the last bits never outranks an earlier trial.
        return Tried(round(error, 12), meter.ledger, measuring)

    @cached_property
    def _folds(self) -> list[Fold]:
        """None are needed for a single trial, unless they stand in for validation rows."""
        if len(self.search.trials) == 1 and len(self.rows.validation):
            return []
        groups = self.subject.data.groups[self.train]
        return self.task.folds(self.y, groups, self.contender.settings.folds)

    def _training_inputs(self, trial: Trial) -> np.ndarray:
        if (scaling := trial.model.scaling) not in self._inputs:
            self._inputs[scaling] = self.task.inputs(self.run, self.train, scaling)(self.train)
        return copy(self._inputs[scaling])  # a user's estimator may write to it

    def _measurement(self, trial: Trial) -> tuple[np.ndarray | None, Ledger]:
        if trial.measurement is None:
            return None, Ledger()

        def measure() -> Piece:
            X = self._training_inputs(trial)
            with Meter() as meter:
                measured = trial.model.measure(self.run, X)
            return Piece(meter.ledger.to_json(), np.empty(0) if measured is None else measured)

        if trial.measurement not in self._measured:
            if self.keep:  # they can be large, and are on disk; a replay must not meter one twice
                self._measured = {}
            key = self.contender.measurement_key(self.subject, trial.measurement)
            self._measured[trial.measurement] = stored(self._path("circuits", key), measure)
        piece = self._measured[trial.measurement]
        return piece.array if piece.array.size else None, Ledger.from_json(piece.facts)

    def _path(self, stage: str, key: str, suffix: str = "") -> Path | None:
        size, shots = self.budget
        name = f"r{self.replicate}-m{size}-{shots or 'exact'}{suffix}.npz"
        return pieces_folder(stage, key) / name if self.keep else None
