"""One run's result: its best trial, refitted and scored on unseen rows."""

import json
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from qmlbench.core.ledger import Ledger, Meter, unmetered
from qmlbench.datasets import split
from qmlbench.models.base import Prediction
from qmlbench.study.contender import Contender, Subject
from qmlbench.study.failures import ModelFailed, finite, model_code
from qmlbench.study.pieces import Piece, stored
from qmlbench.study.search import Trial
from qmlbench.study.trials import Trials


class TunedRun(Trials):
    @cached_property
    def diagnose(self) -> bool:
        """Runs at the largest training size are."""
        return self.budget.train_size == self.contender.budgets(self.subject)[-1].train_size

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
            with model_code():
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
            return finite(model.predict(run, fitted, inputs(rows)))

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
    """Every run of a model on a dataset."""
    budgets, runs = contender.budgets(subject), []
    for replicate in range(contender.replicates(subject)):
        rows = split(subject.data, contender.settings.seed, replicate)
        runs += [TunedRun(contender, subject, rows, replicate, b, keep=keep) for b in budgets]
    return runs


def _side_by_side(measured: Prediction, simulated: Prediction) -> dict[str, np.ndarray]:
    """The last class's score, or the predicted number, for each test row."""
    ours, theirs = (
        p.values if p.scores is None else p.scores[:, -1] for p in (measured, simulated)
    )
    return {"entry": np.arange(len(ours)), "measured": ours, "simulated": theirs}
