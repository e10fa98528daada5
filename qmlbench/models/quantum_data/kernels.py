"""`swap_kernel` and `projected_kernel` where the data are states: nothing is encoded."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from qmlbench.core.errors import InputError
from qmlbench.models.base import Model, Records, Run, Workload
from qmlbench.models.kernels.fitted import FittedKernel
from qmlbench.models.kernels.kernel import ALL, Kernel, Rows
from qmlbench.models.kernels.kinds import ProjectedModel, QuantumKernelModel, SwapModel
from qmlbench.models.kernels.overlap import SwapKernel
from qmlbench.models.kernels.projected import ProjectedKernel, Projection
from qmlbench.models.kernels.reductions import local_paulis
from qmlbench.models.quantum_data.base import check_access

_ENCODING_SETTINGS = ("encoding", "entangle", "scale", "align")


class SwapOfCopies(SwapKernel):
    def measure(self, X: Any) -> np.ndarray:
        return X.swap_tests()

    def against(
        self, new: Any, X: Any, measured: np.ndarray | None = None, needed: Rows = ALL
    ) -> np.ndarray:
        return new.swap_tests(X[needed]) if len(X[needed]) else np.empty((len(new), 0))


class ProjectionOfCopies(ProjectedKernel):
    def measure(self, X: Any) -> np.ndarray:
        paulis = local_paulis(X.shape[1], self.reduction)
        return X.shadows(paulis, self.bases) if self.takes_shadows else X.expectations(paulis)


class OnCopies(QuantumKernelModel):
    @classmethod
    def of(cls, model: Model) -> Self:
        for name in _ENCODING_SETTINGS:
            if name in {*model.model_fields_set, *(key.split(".")[0] for key in model.search)}:
                raise InputError(
                    f"`{name}` concerns how numbers are encoded, and this learner is handed copies "
                    "of states, with no numbers to encode. Remove it, or list the datasets that "
                    "suit the model under its `datasets`."
                )
        return cls.parse(model.model_dump(exclude_unset=True) | {"encoding": "amplitude"})

    def scaled(self, X: Any) -> Any:
        return X

    def workload(self, run: Run, predictions: int) -> Workload:
        """That of the amplitude encoding, whose circuit stands in for the source of the states."""
        check_access(run, self.features)
        return super().workload(replace(run, features=2**run.features), predictions)

    def records(
        self, run: Run, fitted: FittedKernel, X: np.ndarray, y: np.ndarray, *, diagnose: bool
    ) -> Records:
        return {}  # the diagnostics need the exact kernel, which copies do not give


class SwapOnCopies(OnCopies, SwapModel):
    def kernel(self, run: Run) -> Kernel:
        return SwapOfCopies(**self.kernel_settings(run))


class ProjectedOnCopies(OnCopies, ProjectedModel):
    side = "classical"  # it measures one copy at a time

    def kernel(self, run: Run) -> Kernel:
        own = {name: getattr(self, name) for name in Projection.model_fields}
        return ProjectionOfCopies(**self.kernel_settings(run), **own)


ON_COPIES: dict[type, type[OnCopies]] = {SwapModel: SwapOnCopies, ProjectedModel: ProjectedOnCopies}
