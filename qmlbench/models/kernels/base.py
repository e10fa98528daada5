"""What the pipeline needs of any model that is an SVM or ridge on one `Kernel`."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import PositiveFloat

from qmlbench.circuits.encodings import EncodingSpec
from qmlbench.models.base import Fold, Model, Prediction, Run, Space
from qmlbench.models.kernels.fitted import FittedKernel, fit_kernel
from qmlbench.models.kernels.kernel import Kernel
from qmlbench.models.kernels.machine import Learner, fit_machine
from qmlbench.models.kernels.repair import FoldRepairs, Repair, Repaired
from qmlbench.models.training.settings import Training

PENALTIES = {"C": [0.1, 1, 10, 100, 1000], "alpha": [0.001, 0.01, 0.1, 1, 10]}

_repairs = FoldRepairs()


def scale_space(encoding: EncodingSpec, run: Run) -> Space:
    """Features that are already angles keep their scale."""
    return {"scale": encoding.scales} if encoding.scalable and not run.angles else {}


class KernelModel(Model, Learner):
    scale: PositiveFloat = 1.0
    """Multiplies the features before they are encoded: the kernel's bandwidth."""

    def kernel(self, run: Run) -> Kernel:
        raise NotImplementedError

    def scaled(self, X: np.ndarray) -> np.ndarray:
        return self.scale * X

    def repair_rule(self) -> Repair:
        return "none"

    def alignment(self) -> Training | None:
        return None

    def default_space(self, run: Run) -> Space:
        penalty = "C" if self.uses_svm(run.classes) else "alpha"
        penalties = PENALTIES if "method" in self.search else {penalty: PENALTIES[penalty]}
        return {**penalties, **scale_space(self.kernel(run).encoding, run)}

    def measure(self, run: Run, X: np.ndarray) -> np.ndarray | None:
        return None if self.alignment() else self.kernel(run).measure(self.scaled(X))

    def fit(
        self, run: Run, X: np.ndarray, y: np.ndarray, measured: np.ndarray | None
    ) -> FittedKernel:
        return fit_kernel(
            self.kernel(run),
            self.scaled(X),
            y,
            self,
            classes=run.classes,
            repair=self.repair_rule(),
            align=self.alignment(),
            measured=measured,
        )

    def predict(self, run: Run, fitted: FittedKernel, X: np.ndarray) -> Prediction:
        return fitted.machine.predict(fitted.entries(self.scaled(X)), run.classes)

    def held_out(
        self,
        run: Run,
        X: np.ndarray,
        y: np.ndarray,
        measured: np.ndarray | None,
        folds: Sequence[Fold],
    ) -> Iterator[Prediction]:
        if measured is None:
            yield from super().held_out(run, X, y, measured, folds)
            return
        kernel = self.kernel(run)
        for kept, held in folds:
            if kernel.may_be_indefinite:
                gram = _repairs.of(measured, kept, self.repair_rule())
            else:
                gram = Repaired(kernel.block(X, measured, kept, kept))
            machine = fit_machine(gram, y[kept], self, classes=run.classes)
            entries = kernel.block(X, measured, held, kept)[:, machine.needed]
            yield machine.predict(entries, run.classes)

    def remarks(self, fitted: FittedKernel) -> list[str]:
        flags = fitted.trained.remarks() if fitted.trained else []
        return flags if fitted.machine.converged else ["step_limit"]


class SampledModel(KernelModel):
    """One whose entries are estimated one by one."""

    repair: Repair = "clip"
    """How a sampled matrix with negative eigenvalues is made definite, inside each fold."""

    def repair_rule(self) -> Repair:
        return self.repair
