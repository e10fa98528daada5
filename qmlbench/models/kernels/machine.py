"""The SVM and kernel ridge, each reduced to a linear map of a row's kernel entries."""

import warnings
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from qmlbench.core.ledger import unmetered
from qmlbench.core.spec import Spec
from qmlbench.models.base import Prediction, per_class
from qmlbench.models.kernels.repair import Repaired

_STEPS_PER_ROW = 2000  # far more than a definite matrix needs; an indefinite one may never settle


class Learner(Spec):
    method: Literal["svm", "ridge"] | None = None
    """By default, `svm` for classification and `ridge` for regression."""
    C: PositiveFloat = 1.0
    """The SVM's inverse strength of the penalty."""
    alpha: PositiveFloat = 1.0
    """Ridge's λ in a = (K + λI)⁻¹y."""
    epsilon: NonNegativeFloat = 0.1
    """The size of error that SVM regression ignores."""

    def uses_svm(self, classes: int) -> bool:
        return self.method == "svm" or (self.method is None and classes > 0)


@dataclass(frozen=True)
class Machine:
    needed: np.ndarray  # the training rows whose entries a prediction needs
    weights: np.ndarray  # (needed, outputs)
    bias: np.ndarray  # (outputs,)
    seen: np.ndarray | None = None  # the class codes met in training
    duels: bool = False  # an output for each pair of classes, positive for the later one
    converged: bool = True

    def decide(self, entries: np.ndarray) -> np.ndarray:
        """(rows, needed) -> (rows,) for regression and two classes, else (rows, classes seen)."""
        outputs = entries @ self.weights + self.bias
        if self.seen is None or len(self.seen) == 2:
            return outputs[:, 0]
        return _tally(outputs, len(self.seen)) if self.duels else outputs

    def predict(self, entries: np.ndarray, classes: int) -> Prediction:
        if self.seen is None:
            return Prediction(self.decide(entries))
        scores = per_class(self.decide(entries), self.seen, classes)
        return Prediction(scores.argmax(axis=1), scores)


def fit_machine(
    repaired: Repaired, y: np.ndarray, learner: Learner, *, classes: int, standardise: bool = True
) -> Machine:
    """Fit to class codes, or to numbers where `classes` is 0, which `standardise` centres."""
    if classes:
        machine = _classifier(repaired.gram, y, learner)
    else:
        centre, spread = (y.mean(), y.std() or 1.0) if standardise else (0.0, 1.0)
        machine = _regressor(repaired.gram, (y - centre) / spread, learner)
        machine = replace(
            machine, weights=spread * machine.weights, bias=spread * machine.bias + centre
        )
    if repaired.negative is None:
        return machine
    # The repair's map is symmetric, so it can act once on the weights and not on every row.
    weights = np.zeros((len(y), len(machine.bias)))
    weights[machine.needed] = machine.weights
    return replace(machine, needed=np.arange(len(y)), weights=repaired.extend(weights.T).T)


def _classifier(gram: np.ndarray, y: np.ndarray, learner: Learner) -> Machine:
    seen = np.flatnonzero(np.bincount(y))
    if len(seen) == 1:
        return Machine(np.arange(0), np.zeros((0, 1)), np.ones(1), seen)
    if not learner.uses_svm(len(seen)):
        targets = np.where(y[:, None] == (seen[1:] if len(seen) == 2 else seen), 1.0, -1.0)
        return replace(_ridge(gram, targets, learner.alpha), seen=seen)

    svm = _libsvm("SVC", gram, y, C=learner.C)
    if len(seen) == 2:
        return replace(_dual(svm), seen=seen)
    # libsvm packs a vector's coefficients against each of the other classes into one column.
    owner, duels = np.searchsorted(seen, y[svm.support_]), combinations(range(len(seen)), 2)
    packed = svm.dual_coef_
    weights = [(owner == a) * packed[b - 1] + (owner == b) * packed[a] for a, b in duels]
    return replace(
        _dual(svm), weights=-np.transpose(weights), bias=-svm.intercept_, seen=seen, duels=True
    )


def _regressor(gram: np.ndarray, y: np.ndarray, learner: Learner) -> Machine:
    if learner.uses_svm(0):
        return _dual(_libsvm("SVR", gram, y, C=learner.C, epsilon=learner.epsilon))
    return _ridge(gram, y[:, None], learner.alpha)


def _ridge(gram: np.ndarray, targets: np.ndarray, alpha: float) -> Machine:
    weights = np.linalg.solve(gram + alpha * np.eye(len(gram)), targets)
    return Machine(np.arange(len(gram)), weights, np.zeros(targets.shape[1]))


def _libsvm(name: str, gram: np.ndarray, y: np.ndarray, **settings: float) -> Any:
    with unmetered():
        from sklearn import config_context, svm
        from sklearn.exceptions import ConvergenceWarning

    solver = getattr(svm, name)(kernel="precomputed", max_iter=_STEPS_PER_ROW * len(y), **settings)
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        return solver.fit(gram, y)


def _dual(svm: Any) -> Machine:
    return Machine(svm.support_, svm.dual_coef_.T, svm.intercept_, converged=not svm.fit_status_)


def _tally(outputs: np.ndarray, classes: int) -> np.ndarray:
    """(rows, pairs) -> (rows, classes): duels won, and under half a win for the summed margins."""
    earlier, later = (np.eye(classes)[side] for side in np.triu_indices(classes, 1))
    margins = outputs @ (later - earlier)
    return (outputs > 0) @ later + (outputs <= 0) @ earlier + margins / (3 * (abs(margins) + 1))
