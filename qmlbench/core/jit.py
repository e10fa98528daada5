"""Compiling with Numba on import, where the meters do not count it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

from qmlbench.core.ledger import unmetered

BARE: dict[str, Any] = {"no_cfunc_wrapper": True, "_nrt": False}
"""Options for code that allocates nothing, and so need not count references to arrays."""

_INNER: dict[str, Any] = BARE | {"no_cpython_wrapper": True}
inner: Any = njit(error_model="numpy", forceinline=True, **_INNER)
"""Marks a bare function that only compiled code calls. It compiles faster for that."""


def compiled(signature: Any, **options: Any) -> Callable[[Callable], Callable]:
    """Compile for these types alone, or load from Numba's cache. Calls release the GIL."""

    def decorate(function: Callable) -> Callable:
        dispatcher = njit(error_model="numpy", nogil=True, **options)(function)
        with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
            dispatcher.enable_caching()
        with unmetered():
            dispatcher.compile(signature)
        dispatcher.disable_compile()
        return dispatcher

    return decorate


def unchecked(signature: Any) -> Callable[[Callable], Callable]:
    """Compile a bare function whose callers vouch for the types and layouts of its arguments.

    Checking a dozen arrays takes as long as simulating a small circuit.
    """

    def decorate(function: Callable) -> Callable:
        dispatcher: Any = compiled(signature, **BARE)(function)
        return dispatcher.get_overload(signature)

    return decorate
