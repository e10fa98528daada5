"""Where circuits run: simulators and QPUs behind one metered interface."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from qmlbench.backends.batch import batch_of
from qmlbench.backends.spec import BackendSpec
from qmlbench.core.ledger import unmetered
from qmlbench.core.spec import Registry

if TYPE_CHECKING:
    from qmlbench.backends.backend import Backend

__all__ = ["BACKENDS", "BackendSpec", "backend_spec", "batch_of", "open_backend"]

BACKENDS: Registry[BackendSpec] = Registry(
    "backend",
    {
        "native": "qmlbench.backends.native.spec:Native",
        "aer": "qmlbench.backends.aer.spec:Aer",
        "braket_local": "qmlbench.backends.braket_local.spec:BraketLocal",
        "braket_aws": "qmlbench.backends.braket_aws.spec:BraketAws",
    },
)


def backend_spec(given: str | Mapping[str, Any] | BackendSpec | Backend) -> BackendSpec:
    """The settings of anything that `open_backend` takes, without loading the backend."""
    return BACKENDS.parse(getattr(given, "spec", given))


def open_backend(given: str | Mapping[str, Any] | BackendSpec | Backend) -> Backend:
    """A backend from a kind's name or its settings. An open backend is returned as it is."""
    if isinstance(given, str):
        return _open_by_name(given)
    with unmetered():
        from qmlbench.backends.backend import Backend

        return given if isinstance(given, Backend) else Backend(backend_spec(given))


@cache
def _open_by_name(kind: str) -> Backend:
    return open_backend({"kind": kind})
