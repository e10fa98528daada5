"""The model kinds `fidelity_kernel`, `swap_kernel` and `projected_kernel`."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from qmlbench.backends import backend_spec
from qmlbench.circuits.encodings import EncodingField, build_encoding
from qmlbench.core.ledger import Ledger
from qmlbench.models.base import Model, QuantumModel, Records, Run, Space, Workload
from qmlbench.models.kernels.base import KernelModel, SampledModel
from qmlbench.models.kernels.fitted import FittedKernel
from qmlbench.models.kernels.kernel import Kernel
from qmlbench.models.kernels.overlap import FidelityKernel, SwapKernel
from qmlbench.models.kernels.projected import ProjectedKernel, Projection
from qmlbench.models.training.settings import Steps, Training


class Alignment(Training):
    steps: Steps = 50
    """The most gradient evaluations in one restart."""
    batch_size: Annotated[int, Field(ge=3)] | None = 8
    """Rows drawn for each step, every pair of which is compared; null takes them all."""


class QuantumKernelModel(QuantumModel, KernelModel):
    circuit_settings: ClassVar[frozenset[str]] = frozenset({"encoding", "entangle", "scale"})

    encoding: EncodingField = Field("zz", validate_default=True)
    """The name or the settings of the circuit that encodes a row."""
    entangle: bool = True
    """False gives the product-state twin, which has no gate on more than one qubit."""
    align: Alignment | None = None
    """Settings for training the encoding's weights by kernel–target alignment; `{}` will do."""

    @property
    def measured_by(self) -> frozenset[str]:  # type: ignore[override]
        """Aligned circuits depend on the labels, so no fold or trial can share them."""
        return frozenset() if self.align else self.circuit_settings

    def alignment(self) -> Training | None:
        return self.align

    def kernel_settings(self, run: Run) -> dict[str, Any]:
        encoding = self.encoding.with_facts(run.facts)
        twin = encoding.model_copy(update={"entangle": False})
        common = {"backend": run.backend, "shots": run.shots, "random_state": run.seed}
        return {"encoding": encoding if self.entangle else twin, **common}

    def workload(self, run: Run, predictions: int) -> Workload:
        kernel, backend, rows = self.kernel(run), backend_spec(run.backend), run.train_size
        qubits = kernel.encoding.num_qubits(run.features)
        runs_whole = backend.noisy or backend.paid or backend.execution == "literal" or self.align
        if kernel.test == "swap" and runs_whole:  # otherwise two states give the overlap
            qubits = 2 * qubits + 1
        backend.check(qubits, run.shots)
        template = build_encoding(kernel.encoding, run.features).template
        gram, predict = kernel.bound(template, rows, predictions)
        for batch in gram.batches:  # shadows give each circuit only a share of the shots
            backend.check(qubits, batch.shots)
        # Only an SVM on overlaps can do with less, by needing only its support vectors.
        certain = not (kernel.test and self.uses_svm(run.classes))
        amplitudes = 2.0 ** min(qubits * (2 if backend.noisy else 1), 64) * (not backend.paid)
        per_state = len(template.gates) * (4e-10 * (amplitudes + 16) + backend.gate_seconds)
        seconds = 0.002 + 1e-7 * rows**2 + rows * per_state
        if not self.align:
            return Workload(qubits, gram, Ledger(), predict, certain, seconds)

        from qmlbench.models.kernels.alignment import alignment_bound

        training = alignment_bound(kernel, run.features, rows, self.align)
        certain &= self.align.takes_every_step
        seconds += training.circuits * per_state
        return Workload(qubits, Ledger(), training + gram, predict, certain, seconds)

    def records(
        self, run: Run, fitted: FittedKernel, X: np.ndarray, y: np.ndarray, *, diagnose: bool
    ) -> Records:
        from qmlbench.models.kernels.diagnosis import kernel_records

        return kernel_records(fitted, y, classification=run.classes > 0, diagnose=diagnose)


class FidelityModel(QuantumKernelModel, SampledModel):
    """An SVM or ridge on k = |⟨φ(x)|φ(x′)⟩|², measured by computing and uncomputing."""

    def kernel(self, run: Run) -> Kernel:
        return FidelityKernel(**self.kernel_settings(run))


class SwapModel(QuantumKernelModel, SampledModel):
    """An SVM or ridge on k = Tr ρ(x) ρ(x′), measured by a SWAP test."""

    tasks = Model.tasks | {"ground_states"}

    def kernel(self, run: Run) -> Kernel:
        return SwapKernel(**self.kernel_settings(run))


class ProjectedModel(QuantumKernelModel, Projection):
    """An SVM or ridge on k = exp(−γ Σ ‖ρ_q(x) − ρ_q(x′)‖²), over one- or two-qubit reductions."""

    tasks = Model.tasks | {"ground_states"}
    circuit_settings = QuantumKernelModel.circuit_settings | {"reduction", "measurement", "bases"}

    def kernel(self, run: Run) -> Kernel:
        own = {name: getattr(self, name) for name in Projection.model_fields}
        return ProjectedKernel(**self.kernel_settings(run), **own)

    def default_space(self, run: Run) -> Space:
        gamma_given = self.gamma is not None or "gamma" in self.search
        factors = {} if gamma_given else {"gamma_factor": [0.01, 0.03, 0.1, 0.3, 1, 3, 10]}
        return {**super().default_space(run), **factors}
