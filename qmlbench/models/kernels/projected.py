"""The projected kernel of Huang et al. 2021: a Gaussian on the reduced states of each row."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from qmlbench.backends import batch_of
from qmlbench.circuits.measurements import commuting_bases, in_basis
from qmlbench.core.ledger import Ledger
from qmlbench.core.spec import Spec
from qmlbench.models.kernels.kernel import ALL, Kernel, Rows, as_rows
from qmlbench.models.kernels.reductions import (
    frobenius_weights,
    in_any_basis,
    local_paulis,
    shadow_expectations,
    shadow_shots,
)

if TYPE_CHECKING:
    from qmlbench.circuits.template import Template

_LEAST_VARIANCE = 1e-6  # below it the reduced states are all but fully mixed


class Projection(Spec):
    reduction: Literal[1, 2] = 1
    """Compare the states of single qubits (1), or of all pairs of qubits (2)."""
    measurement: Literal["pauli", "shadows"] = "pauli"
    """`pauli` gives each fixed basis all the shots; `shadows` deals them out over random bases."""
    bases: int = Field(64, ge=1, le=10**5)
    """For `shadows`, the most random bases, and so circuits, for one row."""
    gamma: PositiveFloat | None = None
    """γ itself, in place of `gamma_factor`."""
    gamma_factor: PositiveFloat = 1.0
    """γ in units of 1/(features × variance of the training rows' Pauli expectations)."""


@dataclass(eq=False, kw_only=True)
class ProjectedKernel(Kernel):
    """k(x, x′) = exp(−γ Σ ‖ρ_q(x) − ρ_q(x′)‖²_F), over qubits or over pairs of qubits q.

    Rows are measured one by one, so the cost is linear in them and the matrix is never
    indefinite. With neither `gamma` nor `gamma_factor`, γ is 1. See `Projection` for the
    arguments below, and `Kernel` for the others.
    """

    reduction: int = 1
    measurement: str = "pauli"
    bases: int = 64
    gamma: float | None = None
    gamma_factor: float | None = None

    @property
    def takes_shadows(self) -> bool:
        """An exact run is the limit of endless snapshots, which fixed bases give at once."""
        return self.measurement == "shadows" and self.shots is not None

    def measure(self, X: np.ndarray) -> np.ndarray:
        """(rows, strings): the expectations of `local_paulis`."""
        given = {name: getattr(self, name) for name in Projection.model_fields}
        Projection.parse({name: value for name, value in given.items() if value is not None})
        with self.meter:
            template, angles, ids = self.encoded(as_rows(X))
            job = template, angles, local_paulis(template.num_qubits, self.reduction)
            if self.takes_shadows:
                shares = shadow_shots(self.shots, self.bases)
                return shadow_expectations(self.opened(), *job, shares=shares, draws=ids)
            return self.opened().expectations(*job, shots=self.shots, draws=ids)

    def block(
        self, X: np.ndarray, measured: np.ndarray, rows: Rows = ALL, columns: Rows = ALL
    ) -> np.ndarray:
        training = measured[columns]
        return gaussian(measured[rows], training, self.metric(training, X.shape[1]))

    def against(
        self, new: np.ndarray, X: np.ndarray, measured: np.ndarray | None = None, needed: Rows = ALL
    ) -> np.ndarray:
        training = self.measure(X) if measured is None else measured
        return gaussian(self.measure(new), training[needed], self.metric(training, X.shape[1]))

    @property
    def adapts_gamma(self) -> bool:
        return self.gamma is None and self.gamma_factor is not None

    def metric(self, training: np.ndarray, features: int) -> np.ndarray:
        """(strings,) w such that k = exp(−Σ w (⟨P⟩ − ⟨P⟩′)²), given the training rows' ⟨P⟩."""
        qubits, weights = frobenius_weights(training.shape[1], self.reduction)
        if not self.adapts_gamma:
            return (self.gamma or 1.0) * weights
        # Weights sum to 3n, so that one factor suits both reductions.
        variance = max(training.var(), _LEAST_VARIANCE)
        return 3 * qubits / weights.sum() * self.gamma_factor / (features * variance) * weights

    def bound(self, template: Template, rows: int, new_rows: int) -> tuple[Ledger, Ledger]:
        paulis = local_paulis(template.num_qubits, self.reduction)
        runs: list[tuple[Template, int | None]]
        if self.takes_shadows:
            runs = [(in_any_basis(template), s) for s in shadow_shots(self.shots, self.bases)]
        else:
            runs = [(in_basis(template, basis), self.shots) for basis in commuting_bases(paulis)]
        training, new = (
            Ledger(Counter(batch_of(circuit, count, shots) for circuit, shots in runs if count))
            for count in (rows, new_rows)
        )
        return training, new


def gaussian(A: np.ndarray, B: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """exp(−Σ metric (a − b)²) between the rows of A and of B."""
    centre = B[:1] if len(B) else 0.0  # or close rows would cancel in the expansion below
    A, B = (A - centre) * np.sqrt(metric), (B - centre) * np.sqrt(metric)
    exponent = 2 * A @ B.T
    exponent -= np.einsum("ij,ij->i", A, A)[:, None]
    exponent -= np.einsum("ij,ij->i", B, B)
    return np.exp(np.minimum(exponent, 0, out=exponent), out=exponent)
