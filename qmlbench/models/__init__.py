"""Scikit-learn estimators, quantum and classical, and the registry of model kinds."""

from qmlbench.core.spec import Registry
from qmlbench.models.base import Model

MODELS: Registry[Model] = Registry(
    "model",
    {
        "constant": "qmlbench.models.classical.constant:Constant",
    },
)
