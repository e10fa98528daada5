"""A kernel and its machine, fitted together: what the estimators and the pipeline both keep."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from qmlbench.core.ledger import unmetered
from qmlbench.models.kernels.kernel import Kernel
from qmlbench.models.kernels.machine import Learner, Machine, fit_machine
from qmlbench.models.kernels.repair import Repair, repair_gram

if TYPE_CHECKING:
    from qmlbench.models.training.loop import Trained
    from qmlbench.models.training.settings import Training


@dataclass(frozen=True)
class FittedKernel:
    kernel: Kernel
    X: np.ndarray
    measured: np.ndarray
    machine: Machine
    trained: Trained | None = None

    def entries(self, new: np.ndarray) -> np.ndarray:
        """(rows, needed): measure new rows against the training rows that the machine needs."""
        return self.kernel.against(new, self.X, self.measured, self.machine.needed)


def fit_kernel(
    kernel: Kernel,
    X: np.ndarray,
    y: np.ndarray,
    learner: Learner,
    *,
    classes: int,
    repair: Repair,
    align: Training | None = None,
    measured: np.ndarray | None = None,
    standardise: bool = True,
) -> FittedKernel:
    """Align the kernel's weights in place if asked, measure it unless that is done, and fit."""
    trained = None
    if align:
        with unmetered():
            from qmlbench.models.kernels.alignment import align_weights

        trained = align_weights(kernel, X, np.eye(classes)[y] if classes else y[:, None], align)
        kernel.weights = trained.weights
    if measured is None:
        measured = kernel.measure(X)
    # A matrix that is definite by construction is spared the eigendecomposition.
    gram = repair_gram(kernel.block(X, measured), repair if kernel.may_be_indefinite else "none")
    machine = fit_machine(gram, y, learner, classes=classes, standardise=standardise)
    return FittedKernel(kernel, X, measured, machine, trained)
