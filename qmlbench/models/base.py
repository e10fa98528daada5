"""What the pipeline asks of a model.

A model kind is a subclass of `Model`: its fields are its settings, with their defaults, and
`space` lists the values that tuning tries. A trial is a copy with some settings replaced.
Most kinds define only `estimator`; the other methods are there to override.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field, PositiveInt

from qmlbench.core.budgets import BudgetOverrides, as_list
from qmlbench.core.ledger import Ledger

MOST_SIMULATED_QUBITS = 22  # for diagnostics and comparisons: a state of 64 MiB

Space = Mapping[str, Sequence[Any]]  # a nested setting is dotted, as in "encoding.repeats"
Fold = tuple[np.ndarray, np.ndarray]  # positions of the rows to fit, and of those held out
Records = dict[str, dict[str, Any]]  # table name -> column name -> values
Scaling = Literal["standard", "angles", "unit", "none"]


@dataclass(frozen=True)
class Run:
    """What a model may know about the run it takes part in."""

    task: str
    features: int
    classes: int  # labels are the codes 0 to classes - 1; zero where there are none
    train_size: int
    shots: int | None
    seed: int  # from the study's seed and the replicate alone, so no name changes a draw
    backend: Any = "native"  # anything that `open_backend` takes
    angles: bool = False  # the features are already angles, and are not rescaled
    facts: Mapping[str, Any] = field(default_factory=dict)  # public facts about the dataset


@dataclass(frozen=True)
class Prediction:
    values: np.ndarray  # (rows,) class codes or numbers; (rows, bits) samples of a generator
    scores: np.ndarray | None = None  # (rows, classes)
    probabilities: np.ndarray | None = None  # (rows, classes), where the model has them
    single_shot: np.ndarray | None = None  # (rows, classes): the label of one measurement
    distribution: np.ndarray | None = None  # (2**bits,) a generator's, where it can be had


@dataclass(frozen=True)
class Workload:
    """The most that one trial asks of its backend, known before anything runs."""

    qubits: int = 0
    measure: Ledger = field(default_factory=Ledger)
    fit: Ledger = field(default_factory=Ledger)
    predict: Ledger = field(default_factory=Ledger)
    certain: bool = True  # False where fitting may need less
    seconds: float = 0.005  # rough CPU time of one fit, to size and order jobs


class Model(BudgetOverrides):
    side: ClassVar[Literal["quantum", "classical"]] = "classical"
    tasks: ClassVar[frozenset[str]] = frozenset({"classification", "regression"})
    takes_shots: ClassVar[bool] = False  # whether shot counts are part of its budgets
    users_code: ClassVar[bool] = False  # whether it takes settings that no field here checks
    space: ClassVar[Space] = {}
    measured_by: ClassVar[frozenset[str]] = frozenset()  # the fields that `measure` depends on

    kind: str
    search: dict[str, Annotated[list[Any], Field(min_length=1), BeforeValidator(as_list)]] = {}
    """Values to try for each setting, in place of the default lists."""
    datasets: Annotated[list[str], BeforeValidator(as_list)] | None = None
    """The datasets to run on. By default, all."""
    features: PositiveInt | None = None
    """Reduce wider data to this many features by PCA, for this model alone."""
    scaling: Scaling = "standard"
    """Fitted on the training rows: unit variance, ±π/2 (`angles`), ±1 (`unit`) or `none`."""

    def estimator(self, run: Run) -> Any:
        """An unfitted scikit-learn estimator with these settings."""
        raise NotImplementedError

    def default_space(self, run: Run) -> Space:
        return self.space

    def setting_path(self, name: str) -> list[str]:
        """Where a key of the search space sits among the settings."""
        return name.split(".")

    def workload(self, run: Run, predictions: int) -> Workload:
        """Bound one fit on `run.train_size` rows. Raises `InputError` if it cannot run at all."""
        return Workload()

    def measure(self, run: Run, X: np.ndarray) -> np.ndarray | None:
        """Run the circuits that need no labels. Folds and trials share the stored result."""
        return None

    def fit(self, run: Run, X: np.ndarray, y: np.ndarray, measured: np.ndarray | None) -> Any:
        return self.estimator(run).fit(X, y)

    def predict(self, run: Run, fitted: Any, X: np.ndarray) -> Prediction:
        """Labels and scores from a single pass, so that no circuit runs twice."""
        if not run.classes:
            return Prediction(fitted.predict(X))
        if hasattr(fitted, "predict_proba"):
            chances = per_class(fitted.predict_proba(X), fitted.classes_, run.classes, absent=0.0)
            return Prediction(chances.argmax(axis=1), chances, chances)
        if hasattr(fitted, "decision_function"):
            scores = per_class(fitted.decision_function(X), fitted.classes_, run.classes)
            return Prediction(scores.argmax(axis=1), scores)
        labels = fitted.predict(X)
        return Prediction(labels, np.eye(run.classes)[labels])

    def held_out(
        self,
        run: Run,
        X: np.ndarray,
        y: np.ndarray,
        measured: np.ndarray | None,
        folds: Sequence[Fold],
    ) -> Iterator[Prediction]:
        """For each fold, fit on its first part and predict its second."""
        for kept, held in folds:
            yield self.predict(run, self.fit(run, X[kept], y[kept], None), X[held])

    def noiseless(self, run: Run, fitted: Any, X: np.ndarray) -> Prediction | None:
        """The same fit's predictions in an exact simulation, to set beside a paid device's."""
        return None

    def remarks(self, fitted: Any) -> list[str]:
        """Flags for the scores table, such as "step_limit"."""
        return []

    def records(
        self, run: Run, fitted: Any, X: np.ndarray, y: np.ndarray, *, diagnose: bool
    ) -> Records:
        """Rows for further tables, from the winning fit. Never billed, never on a paid device.

        `diagnose` is true once per replicate and shot count, at the largest training size.
        """
        return {}


class QuantumModel(Model):
    side: ClassVar[Literal["quantum", "classical"]] = "quantum"
    takes_shots = True

    backend: str | dict[str, Any] = "native"
    """`native`, `aer`, `braket_local`, a name under `backends`, or a backend's settings."""
    scaling: Scaling = "angles"
    """Fitted on the training rows: unit variance, ±π/2 (`angles`), ±1 (`unit`) or `none`."""


def per_class(
    scores: np.ndarray, seen: np.ndarray, classes: int, absent: float = -np.inf
) -> np.ndarray:
    """Spread scores for the classes `seen` in training over a (rows, classes) array."""
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    spread = np.full((len(scores), classes), absent)
    spread[:, seen] = scores
    return spread
