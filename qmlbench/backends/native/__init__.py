"""The built-in simulator. Its functions are imported on first use, since Numba loads slowly."""

from importlib import import_module
from typing import Any

from qmlbench.core.ledger import unmetered

_HOMES = {
    "states": "pure",
    "adjoint": "pure",
    "prepare_adjoint": "pure",
    "probabilities": "pure",
    "densities": "mixed",
    "diagonals": "mixed",
    "effects": "mixed",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with unmetered():
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]
