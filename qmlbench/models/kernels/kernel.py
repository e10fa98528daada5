"""What all quantum kernels share: their settings, their ledger and how they are called."""

from __future__ import annotations

import secrets
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from qmlbench.backends import open_backend
from qmlbench.circuits.encodings import build_encoding
from qmlbench.core.errors import InputError, suggest
from qmlbench.core.ledger import Ledger, Meter
from qmlbench.core.seeds import Ids, draw_ids, row_ids

if TYPE_CHECKING:
    from qmlbench.backends.backend import Backend
    from qmlbench.circuits.measurements import OverlapTest
    from qmlbench.circuits.template import Template

Rows = np.ndarray | slice
ALL = slice(None)


@dataclass(eq=False)
class Kernel:
    """`kernel(X)` is the Gram matrix of X, and `kernel(X_new, X)` the block between two sets.

    Both are raw estimates, and the features are used as given.

    encoding: a kind's name, a mapping of its settings, or a Qiskit circuit.
    backend: a kind's name, or a mapping of its settings.
    shots: for each circuit; None is exact.
    random_state: with the contents of the rows, it decides the outcome of every shot.
    weights: of a trainable encoding, in natural order; by default all 1.
    """

    test: ClassVar[OverlapTest | None] = None  # the circuit of one entry, where entries have one

    encoding: Any = "zz"
    _: KW_ONLY
    backend: Any = "native"
    shots: int | None = None
    random_state: int | None = 0
    weights: ArrayLike | None = None

    def __post_init__(self) -> None:
        self.meter = Meter()
        self._opened: tuple[Any, Backend] | None = None

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
        X = as_rows(X)
        if Y is None:
            return self.block(X, self.measure(X))
        Y = as_rows(Y)
        if X.shape[1] != Y.shape[1]:
            raise InputError(f"one set of rows has {X.shape[1]} features, the other {Y.shape[1]}.")
        return self.against(X, Y)

    @property
    def ledger(self) -> Ledger:
        """What hardware would have run for all calls so far."""
        return self.meter.ledger

    @property
    def may_be_indefinite(self) -> bool:
        return False

    def measure(self, X: np.ndarray) -> np.ndarray:
        """Run every circuit that the Gram matrix of X, or of any subset, needs."""
        raise NotImplementedError

    def block(
        self, X: np.ndarray, measured: np.ndarray, rows: Rows = ALL, columns: Rows = ALL
    ) -> np.ndarray:
        """Entries between rows of X, with `columns` as the training set. No circuit runs."""
        raise NotImplementedError

    def against(
        self, new: np.ndarray, X: np.ndarray, measured: np.ndarray | None = None, needed: Rows = ALL
    ) -> np.ndarray:
        """(new rows, needed rows of X), given what `measure(X)` returned if it has been called."""
        raise NotImplementedError

    def bound(self, template: Template, rows: int, new_rows: int) -> tuple[Ledger, Ledger]:
        """What `measure` bills for `rows` rows, and the most that `against` adds."""
        raise NotImplementedError

    def opened(self) -> Backend:
        if self._opened is None or self._opened[0] is not self.backend:
            self._opened = self.backend, open_backend(self.backend)
        return self._opened[1]

    def encoded(self, X: np.ndarray) -> tuple[Template, np.ndarray, Ids]:
        """The encoding's template, and each row's angles and draw id."""
        encoding = build_encoding(self.encoding, X.shape[1])
        weights = None if self.weights is None else np.asarray(self.weights, float)
        if weights is not None and weights.shape != (encoding.num_weights,):
            raise InputError(
                f"the encoding has {encoding.num_weights} weights, "
                f"but `weights` has the shape {weights.shape}."
            )
        exact = self.shots is None
        ids = np.zeros(len(X), np.uint64) if exact else draw_ids(self.seed(), row_ids(X))
        return encoding.template, encoding.angles(X, weights), ids

    def seed(self) -> int:
        if self.random_state is None:
            return secrets.randbits(32)
        if not isinstance(self.random_state, Integral) or not 0 <= self.random_state < 2**32:
            raise InputError(
                "`random_state` must be None or a whole number from 0 to 2**32 - 1, "
                f"not {self.random_state!r}."
            )
        return int(self.random_state)

    # Scikit-learn's two methods for nested parameters. Its base class takes seconds to import.
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        known = self.get_params()
        for name, value in params.items():
            if name not in known:
                raise InputError(f"the kernel has no parameter {name!r}. {suggest(name, known)}")
            setattr(self, name, value)
        return self


def as_rows(given: ArrayLike) -> np.ndarray:
    """A (rows, features) array of finite floats."""
    try:
        X = np.asarray(given)
        X = X.astype(float, copy=False, casting="same_kind" if X.dtype.kind == "c" else "unsafe")
    except (TypeError, ValueError) as error:
        raise InputError(f"features must be a table of real numbers: {error}") from None
    if X.ndim != 2 or not X.size:
        raise InputError(
            f"features must have the shape (rows, features), not {X.shape}. "
            "For a single feature, use X.reshape(-1, 1)."
        )
    if not np.isfinite(X).all():
        row = np.isfinite(X).all(axis=1).argmin()
        raise InputError(f"row {row} holds NaN or infinity. Impute it or leave it out.")
    return X
