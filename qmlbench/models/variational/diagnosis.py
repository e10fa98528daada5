"""Why a network may fail to learn, found by exact simulation whatever it was trained on."""

import numpy as np

from qmlbench.analysis.diagnostics import as_records, collision_diagnostics, gradient_diagnostics
from qmlbench.backends import open_backend
from qmlbench.core.seeds import derive_rng
from qmlbench.models.base import Records
from qmlbench.models.variational.fitting import Fitted, mean_loss, targets_of

_MOST_QUBITS = 16  # beyond this the diagnosis would cost more than it tells
_STARTS, _GRADIENT_ROWS, _COLLISION_ROWS = 24, 32, 256


def diagnosis(fitted: Fitted, X: np.ndarray, y: np.ndarray) -> Records:
    """Gradient variance over random starts, the generalisation scale, and merged classes."""
    network, exact = fitted.network, open_backend("native")
    qubits, weights = network.template.num_qubits, len(network.weight_names)
    if qubits > _MOST_QUBITS or not weights:
        return {}
    targets = targets_of((y - fitted.centre) / fitted.spread, fitted.classes, network.head.outputs)
    objective, rng = (
        mean_loss(network, X, targets, exact, None),
        derive_rng(fitted.seed, "diagnose"),
    )
    rows = np.arange(min(len(X), _GRADIENT_ROWS))
    gradients = np.array([objective(network.start(rng), rows, 0)[1]() for _ in range(_STARTS)])
    found = gradient_diagnostics(
        gradients[:, :weights],
        qubits=qubits,
        trained_gates=weights,
        uses=-(-network.trained_gates // weights),
        rows=len(X),
    )
    if fitted.classes:
        overlaps = exact.overlaps(network.template, fitted.angles(X[:_COLLISION_ROWS]))
        found |= collision_diagnostics(overlaps, y[:_COLLISION_ROWS])
    return as_records(found)
