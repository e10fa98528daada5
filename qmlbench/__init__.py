"""What a quantum model costs at the same prediction error as a well-tuned classical one."""

from importlib import import_module
from typing import Any

# Imported on first use, so that planning and the command line start quickly.
_HOMES = {
    "FidelityKernel": "qmlbench.models.kernels.overlap",
    "SwapKernel": "qmlbench.models.kernels.overlap",
    "ProjectedKernel": "qmlbench.models.kernels.projected",
    "KernelClassifier": "qmlbench.models.kernels.estimators",
    "KernelRegressor": "qmlbench.models.kernels.estimators",
    "repair_gram": "qmlbench.models.kernels.repair",
    "build_encoding": "qmlbench.circuits.encodings",
    "BornMachine": "qmlbench.models.generative.estimator",
    "MMD": "qmlbench.models.generative.mmd",
    "InputError": "qmlbench.core.errors",
    "Ledger": "qmlbench.core.ledger",
    "Meter": "qmlbench.core.ledger",
    "VariationalClassifier": "qmlbench.models.variational.estimators",
    "VariationalRegressor": "qmlbench.models.variational.estimators",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qmlbench' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
