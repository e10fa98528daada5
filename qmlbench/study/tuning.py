"""One run: tune by cross-validation, refit the winner, and score it on unseen rows."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from qmlbench.core.errors import RunStopped
from qmlbench.core.ledger import Ledger, Meter, unmetered
from qmlbench.core.parallel import spread
from qmlbench.datasets import Split, split
from qmlbench.models.base import Prediction
from qmlbench.study.contender import Budget, Contender, Subject
from qmlbench.study.layout import pieces_folder
from qmlbench.study.pieces import Piece, stored
from qmlbench.study.search import Trial
from qmlbench.tasks import TASKS

log = logging.getLogger(__name__)


class ModelFailed(Exception):
    """A model raised, or gave numbers that are not finite."""


class Tried(NamedTuple):
    error: float
    ledger: Ledger
    measuring: Ledger
    problem: str = ""


class TunedRun:
    """One model on one replicate of a dataset, at one budget. With `keep`, pieces are stored."""

    def __init__(
        self,
        contender: Contender,
        subject: Subject,
        rows: Split,
        replicate: int,
        budget: Budget,
        *,
        diagnose: bool = False,
        keep: bool = True,
    ) -> None:
        self.contender, self.subject, self.rows = contender, subject, rows
        self.replicate, self.budget, self.diagnose, self.keep = replicate, budget, diagnose, keep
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
                with _model_code():
                    self._measurement(trial)
            except ModelFailed:
                pass  # `result` meets the same failure, and reports it
        self._measured = {}

    def rehearse(self, *, fit: bool) -> None:
        """Go through the first trial on a few rows, and keep nothing."""
        model, rows = self.search.trials[0].model, self.train[: max(12, 2 * self.run.classes)]
        run, y = replace(self.run, train_size=len(rows)), self.y[: len(rows)]
        inputs = self.task.inputs(run, self.train, model.scaling)
        X = inputs(rows)
        measured = model.measure(run, X) if model.measured_by else None
        if fit:
            model.predict(run, model.fit(run, X, y, measured), inputs(rows[:2]))

    def result(self, workers: int = 1) -> Piece:
        key = self.contender.runs_key(self.subject, self.search)
        path = self._path(self.contender.stage, key, "-diagnosed" * self.diagnose)
        piece = stored(path, lambda: self._compute(workers))
        self._measured, self._inputs = {}, {}
        return piece

    def _compute(self, workers: int) -> Piece:
        data, trials = self.subject.data, self.search.trials
        tried = self._tune(workers)
        best = min(range(len(trials)), key=lambda i: (bool(tried[i].problem), tried[i].error))
        winner, fitting, predicting = trials[best], Meter(), Meter()
        problems = [attempt.problem for attempt in tried if attempt.problem]
        facts: dict[str, Any] = {
            "status": "ok",
            "message": problems[0] if problems else None,
            "params": json.dumps(winner.params),
            "edge": self.search.edges(winner),
            "flags": ["failed_trials"] if problems else [],
        }
        try:
            if tried[best].problem:
                raise ModelFailed(tried[best].problem)
            with _model_code():
                validation, test, extras = self._refit(winner, fitting, predicting)
            facts |= extras | {"flags": facts["flags"] + extras["flags"]}
        except ModelFailed as failure:
            facts |= {"status": "failed", "message": str(failure), "edge": [], "flags": []}
            validation = self.task.guess(self.y, len(self.rows.validation))
            test = self.task.guess(self.y, len(self.rows.test))

        score = self.task.score(test, data.y[self.rows.test])
        if len(self.rows.validation):
            val_error = self.task.score(validation, data.y[self.rows.validation]).error
        elif facts["status"] == "ok" and self._folds:
            val_error = tried[best].error
        else:
            val_error = self.task.score(self.task.guess(self.y, len(self.y)), self.y).error

        # Circuits that trials share are billed once: the winner's to its fit, the rest to tuning.
        measuring = {t.measurement: a.measuring for t, a in zip(trials, tried, strict=True)}
        fit = fitting.ledger + measuring.pop(winner.measurement)
        tuning = sum([*measuring.values(), *(attempt.ledger for attempt in tried)], Ledger())
        ledgers = {"tuning": tuning, "fit": fit, "predict": predicting.ledger}
        facts |= {
            "replicate": self.replicate,
            **self.budget._asdict(),
            **score.metrics,
            "val_error": val_error,
            "test_error": score.error,
            "trials": len(trials),
            "val_rows": len(self.rows.validation) or len(self.y),
            "test_rows": len(self.rows.test),
            "side": winner.model.side,
            "labels": {
                "fit": self.task.labels_used(self.run, tuning + fit),
                "predict": self.task.labels_to_predict(predicting.ledger),
            },
            "ledgers": {phase: ledger.to_json() for phase, ledger in ledgers.items()},
        }
        return Piece(facts, self._prediction_rows(test, score.losses))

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
            with _model_code():
                measured, measuring = self._measurement(trial)
                if folds := self._folds:
                    X = self._training_inputs(trial)
                    with meter:
                        held_out = list(trial.model.held_out(self.run, X, self.y, measured, folds))
                    error = self.task.cross_validated_error(
                        [*map(_finite, held_out)], folds, self.y
                    )
        except ModelFailed as failure:
            return Tried(np.inf, meter.ledger, measuring, str(failure))
        # Rounded, so that a difference in the last bits never outranks an earlier trial.
        return Tried(round(error, 12), meter.ledger, measuring)

    def _refit(
        self, winner: Trial, fitting: Meter, predicting: Meter
    ) -> tuple[Prediction, Prediction, dict[str, Any]]:
        model, run = winner.model, self.run
        measured, _ = self._measurement(winner)
        with fitting:
            inputs = self.task.inputs(run, self.train, model.scaling)
            X = inputs(self.train)
            fitted = model.fit(run, X, self.y, measured)

        def predict(rows: np.ndarray) -> Prediction:
            if not len(rows):
                return self.task.guess(self.y, 0)
            return _finite(model.predict(run, fitted, inputs(rows)))

        validation = predict(self.rows.validation)
        with predicting:
            test = predict(self.rows.test)
        with unmetered():
            rows = self.rows._replace(train=self.train)
            extras = self.task.examine(run, rows, test, partial(model.predict, run, fitted))
            records = model.records(run, fitted, X, self.y, diagnose=self.diagnose)
            if self.contender.paid and (exact := model.noiseless(run, fitted, inputs(rows.test))):
                records |= {"hardware": _side_by_side(test, exact)}
            extras["records"] = extras.get("records", {}) | records
            extras["flags"] = extras.get("flags", []) + model.remarks(fitted)
            if self.diagnose and self.task.sizes_are_rows and not self.contender.paid:
                extras["train_error"] = self.task.score(predict(self.train), self.y).error
        return validation, test, extras

    @cached_property
    def _folds(self) -> list[Any]:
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

    def _prediction_rows(self, test: Prediction, losses: np.ndarray | None) -> np.ndarray:
        """A record for each test row, or none where the error is no mean over rows."""
        if losses is None:
            return np.empty(0)
        data, rows = self.subject.data, self.rows.test
        scores = np.empty((len(rows), 0)) if test.scores is None else test.scores
        columns = {"row": data.row_numbers[rows], "label": data.y[rows], "prediction": test.values}
        columns |= {"group": data.groups[rows], "scores": scores, "loss": losses}
        fields = [(name, values.dtype, values.shape[1:]) for name, values in columns.items()]
        return np.rec.fromarrays(list(columns.values()), dtype=fields)


def runs_of(contender: Contender, subject: Subject, *, keep: bool = True) -> list[TunedRun]:
    """Every run of a model on a dataset. Those at the largest size are diagnosed."""
    budgets, runs = contender.budgets(subject), []
    for replicate in range(contender.replicates(subject)):
        rows = split(subject.data, contender.settings.seed, replicate)
        for budget in budgets:
            diagnose = budget.train_size == budgets[-1].train_size
            runs.append(
                TunedRun(contender, subject, rows, replicate, budget, diagnose=diagnose, keep=keep)
            )
    return runs


@contextmanager
def _model_code() -> Iterator[None]:
    """Turn a model's errors into its failure. Trouble with the machine stops the job instead."""
    try:
        yield
    except (RunStopped, MemoryError, ModelFailed):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno and not isinstance(error, FileNotFoundError):
            raise
        log.info("A model raised:", exc_info=True)
        raise ModelFailed(f"{type(error).__name__}: {error}") from error


def _side_by_side(measured: Prediction, simulated: Prediction) -> dict[str, np.ndarray]:
    """The last class's score, or the predicted number, for each test row."""
    ours, theirs = (
        p.values if p.scores is None else p.scores[:, -1] for p in (measured, simulated)
    )
    return {"entry": np.arange(len(ours)), "measured": ours, "simulated": theirs}


def _finite(prediction: Prediction) -> Prediction:
    scores = prediction.scores
    if not np.isfinite(prediction.values).all() or (scores is not None and np.isnan(scores).any()):
        raise ModelFailed("the model diverged: its predictions are not finite")
    return prediction
