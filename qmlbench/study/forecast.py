"""What a model's runs will ask for at most, worked out before any of them starts."""

import json
from dataclasses import dataclass, field

from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Ledger
from qmlbench.models.base import Workload
from qmlbench.study.contender import Budget, Contender, Subject
from qmlbench.tasks import TASKS

ACCESS = (
    " There a learner holds only copies of a state: it can measure them, but cannot read their"
    " amplitudes as features, nor invert their preparation as a fidelity test does."
)
BASE_MEMORY_MB = 700  # Python and the libraries
GRAM_COPIES = 5  # the matrix, a fold of it, and an eigendecomposition's workspace


@dataclass(frozen=True)
class Forecast:
    ledger: Ledger = field(default_factory=Ledger)  # validation and test rows included
    certain: bool = True
    qubits: int = 0
    memory_bytes: int = 0
    fit_seconds: float = 0.0
    measure_seconds: float = 0.0

    @property
    def memory_mb(self) -> int:
        return BASE_MEMORY_MB + (self.memory_bytes >> 20)

    def __add__(self, other: "Forecast") -> "Forecast":
        return Forecast(
            self.ledger + other.ledger,
            self.certain and other.certain,
            max(self.qubits, other.qubits),
            max(self.memory_bytes, other.memory_bytes),
            self.fit_seconds + other.fit_seconds,
            self.measure_seconds + other.measure_seconds,
        )

    def __mul__(self, times: int) -> "Forecast":
        seconds = self.fit_seconds * times, self.measure_seconds * times
        return Forecast(self.ledger * times, self.certain, self.qubits, self.memory_bytes, *seconds)


class Forecaster:
    """Forecasts one model's runs. Datasets of the same shape share the answer."""

    def __init__(self, contender: Contender) -> None:
        self.contender = contender
        self._known: dict[str, Forecast] = {}

    def of_run(self, subject: Subject, budget: Budget) -> Forecast:
        """Raises `InputError` if the run is impossible."""
        data = subject.data
        shape = data.task, data.features, len(data.classes), data.angles, data.facts
        key = json.dumps([shape, data.validation_rows, data.test_rows, budget])
        if key not in self._known:
            self._known[key] = self._work_out(subject, budget)
        return self._known[key]

    def _work_out(self, subject: Subject, budget: Budget) -> Forecast:
        contender, data = self.contender, subject.data
        _check_pairing(contender, subject, budget)
        run = contender.run(subject, budget)
        trials = contender.search(run).trials
        loads = [trial.model.workload(run, data.test_rows) for trial in trials]
        qubits = max(load.qubits for load in loads)
        memory = 3 * data.X.nbytes
        if contender.backend:
            contender.backend.check(qubits, budget.shots)
            memory += contender.backend.memory_bytes(qubits, budget.train_size + data.test_rows)

        measured = {t.measurement: load for t, load in zip(trials, loads, strict=True)}
        measured.pop(None, None)
        if measured:
            columns = GRAM_COPIES * budget.train_size + 2 * data.test_rows
            memory += 8 * budget.train_size * columns

        # Any trial may win, so the refit and the predictions are those of the dearest.
        def predicting(i: int, rows: int) -> Ledger:
            return trials[i].model.workload(run, rows).predict if rows else Ledger()

        def refit(i: int) -> list[Ledger]:
            return [loads[i].fit, loads[i].predict, predicting(i, data.validation_rows)]

        def dearness(i: int) -> float:
            if paid := contender.paid:  # task fees can make fewer circuits cost more
                return sum(paid.quote(paid.billed(part)).usd for part in refit(i))
            return _weight(loads[i])

        winner = max(range(len(trials)), key=dearness)
        parts = [*(load.measure for load in measured.values()), *refit(winner)]
        tuned = len(trials) > 1 or not data.validation_rows
        folds = contender.settings.folds if tuned else 0
        for i, load in enumerate(loads if folds else ()):
            parts.append(load.fit * folds)
            if trials[i].measurement is None and load.predict.circuits:
                # Each row is held out once, and every further fold may add a task.
                parts += [predicting(i, budget.train_size), predicting(i, 1) * (folds - 1)]
        if backend := contender.backend:
            if backend.noise:
                for batch in {batch for part in parts for batch in part.batches}:
                    backend.noise.check_touches(batch)
            parts = [backend.billed(part) for part in parts]

        alike = len({_weight(load) for load in loads}) == 1
        folds_cost_less = bool(folds and loads[winner].fit.circuits)
        state_seconds = 1e-3 + 2e-8 * budget.train_size * qubits * 2.0 ** min(qubits, 40)
        return Forecast(
            ledger=sum(parts, Ledger()),
            certain=alike and not folds_cost_less and all(load.certain for load in loads),
            qubits=qubits,
            memory_bytes=memory,
            fit_seconds=folds * sum(load.seconds for load in loads) + loads[winner].seconds,
            measure_seconds=len(measured) * state_seconds,
        )


def _weight(load: Workload) -> int:
    return load.fit.circuits + load.predict.circuits


def _check_pairing(contender: Contender, subject: Subject, budget: Budget) -> None:
    model, data = contender.model, subject.data
    if data.task not in model.tasks:
        access = ACCESS * TASKS[data.task].holds_copies
        raise InputError(
            f"{model.kind} does {' or '.join(sorted(model.tasks))}, and this dataset's task is "
            f"{data.task}.{access} List the datasets that suit the model under its `datasets`."
        )
    if budget.train_size < 2 and data.classes:
        raise InputError("train_sizes must be at least 2, to hold two classes.")
