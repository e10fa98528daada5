"""The model kinds `fidelity_kernel`, `swap_kernel` and `projected_kernel`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

from qmlbench.backends import backend_spec
from qmlbench.circuits.encodings import EncodingField, EncodingSpec, build_encoding
from qmlbench.core.ledger import Ledger
from qmlbench.models.base import Fold, Prediction, QuantumModel, Records, Run, Space, Workload
from qmlbench.models.kernels.fitted import FittedKernel, fit_kernel
from qmlbench.models.kernels.kernel import Kernel
from qmlbench.models.kernels.machine import Learner, fit_machine
from qmlbench.models.kernels.overlap import FidelityKernel, SwapKernel
from qmlbench.models.kernels.projected import ProjectedKernel, Projection
from qmlbench.models.kernels.repair import FoldRepairs, Repair, Repaired
from qmlbench.models.training.settings import Steps, Training

SCALES = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2]
PENALTIES = {"C": [0.1, 1, 10, 100, 1000], "alpha": [0.001, 0.01, 0.1, 1, 10]}

_repairs = FoldRepairs()


class Alignment(Training):
    steps: Steps = 50
    """The most gradient evaluations in one restart."""
    batch_size: Annotated[int, Field(ge=3)] | None = 8
    """Rows drawn for each step, every pair of which is compared; null takes them all."""


class KernelModel(QuantumModel, Learner):
    circuit_settings: ClassVar[frozenset[str]] = frozenset({"encoding", "entangle", "scale"})

    encoding: EncodingField = Field("zz", validate_default=True)
    """The name or the settings of the circuit that encodes a row."""
    entangle: bool = True
    """False gives the product-state twin, which has no gate on more than one qubit."""
    scale: PositiveFloat = 1.0
    """Multiplies the features before they enter the circuit: the kernel's bandwidth."""
    align: Alignment | None = None
    """Settings for training the encoding's weights by kernel–target alignment; `{}` will do."""

    @property
    def measured_by(self) -> frozenset[str]:  # type: ignore[override]
        """Aligned circuits depend on the labels, so no fold or trial can share them."""
        return frozenset() if self.align else self.circuit_settings

    @property
    def repair_rule(self) -> Repair:
        return "none"

    def kernel(self, run: Run) -> Kernel:
        raise NotImplementedError

    def kernel_settings(self, run: Run) -> dict[str, Any]:
        common = {"backend": run.backend, "shots": run.shots, "random_state": run.seed}
        return {"encoding": self.encoding_for(run), **common}

    def encoding_for(self, run: Run) -> EncodingSpec:
        spec = self.encoding.with_facts(run.facts)
        return spec if self.entangle else spec.model_copy(update={"entangle": False})

    def default_space(self, run: Run) -> Space:
        penalty = "C" if self.uses_svm(run.classes) else "alpha"
        space: Space = PENALTIES if "method" in self.search else {penalty: PENALTIES[penalty]}
        return space if run.angles or not self.encoding.scalable else {**space, "scale": SCALES}

    def workload(self, run: Run, predictions: int) -> Workload:
        kernel, backend, rows = self.kernel(run), backend_spec(run.backend), run.train_size
        qubits = kernel.encoding.num_qubits(run.features)
        if kernel.test == "swap" and (
            backend.noisy or backend.execution == "literal" or self.align
        ):
            qubits = 2 * qubits + 1
        backend.check(qubits, run.shots)
        template = build_encoding(kernel.encoding, run.features).template
        gram, predict = kernel.bound(template, rows, predictions)
        # Only an SVM on overlaps can do with less, by needing only its support vectors.
        certain = not (kernel.test and self.uses_svm(run.classes))
        amplitudes = 2.0 ** (qubits * (2 if backend.noise else 1))
        per_state = 4e-10 * len(template.gates) * (amplitudes + 16)
        seconds = 0.002 + 1e-7 * rows**2 + rows * per_state
        if not self.align:
            return Workload(qubits, gram, Ledger(), predict, certain, seconds)

        from qmlbench.models.kernels.alignment import alignment_bound

        training = alignment_bound(kernel, run.features, rows, self.align)
        certain &= self.align.takes_every_step
        seconds += training.circuits * per_state
        return Workload(qubits, Ledger(), training + gram, predict, certain, seconds)

    def measure(self, run: Run, X: np.ndarray) -> np.ndarray | None:
        return None if self.align else self.kernel(run).measure(self.scale * X)

    def fit(
        self, run: Run, X: np.ndarray, y: np.ndarray, measured: np.ndarray | None
    ) -> FittedKernel:
        how = {"repair": self.repair_rule, "align": self.align, "measured": measured}
        return fit_kernel(self.kernel(run), self.scale * X, y, self, classes=run.classes, **how)

    def predict(self, run: Run, fitted: FittedKernel, X: np.ndarray) -> Prediction:
        return fitted.machine.predict(fitted.entries(self.scale * X), run.classes)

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
                gram = _repairs.of(measured, kept, self.repair_rule)
            else:
                gram = Repaired(kernel.block(X, measured, kept, kept))
            machine = fit_machine(gram, y[kept], self, classes=run.classes)
            entries = kernel.block(X, measured, held, kept)[:, machine.needed]
            yield machine.predict(entries, run.classes)

    def remarks(self, fitted: FittedKernel) -> list[str]:
        flags = fitted.trained.remarks() if fitted.trained else []
        return flags if fitted.machine.converged else ["step_limit"]

    def records(
        self, run: Run, fitted: FittedKernel, X: np.ndarray, y: np.ndarray, *, diagnose: bool
    ) -> Records:
        from qmlbench.models.kernels.diagnosis import kernel_records

        return kernel_records(fitted, y, classification=run.classes > 0, diagnose=diagnose)


class OverlapModel(KernelModel):
    repair: Repair = "clip"
    """How a sampled matrix with negative eigenvalues is made definite, inside each fold."""

    @property
    def repair_rule(self) -> Repair:
        return self.repair


class FidelityModel(OverlapModel):
    """An SVM or ridge on k = |⟨φ(x)|φ(x′)⟩|², measured by computing and uncomputing."""

    def kernel(self, run: Run) -> Kernel:
        return FidelityKernel(**self.kernel_settings(run))


class SwapModel(OverlapModel):
    """An SVM or ridge on k = Tr ρ(x) ρ(x′), measured by a SWAP test."""

    def kernel(self, run: Run) -> Kernel:
        return SwapKernel(**self.kernel_settings(run))


class ProjectedModel(KernelModel, Projection):
    """An SVM or ridge on k = exp(−γ Σ ‖ρ_q(x) − ρ_q(x′)‖²), over one- or two-qubit reductions."""

    circuit_settings = KernelModel.circuit_settings | {"reduction", "measurement", "bases"}

    def kernel(self, run: Run) -> Kernel:
        own = {name: getattr(self, name) for name in Projection.model_fields}
        return ProjectedKernel(**self.kernel_settings(run), **own)

    def default_space(self, run: Run) -> Space:
        gamma_given = self.gamma is not None or "gamma" in self.search
        factors = {} if gamma_given else {"gamma_factor": [0.03, 0.1, 0.3, 1, 3, 10]}
        return {**super().default_space(run), **factors}
