"""Kernels whose every entry is a circuit: the overlap Tr ρ(x) ρ(x′) of two encoded states."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from qmlbench.backends import backend_spec, batch_of
from qmlbench.circuits.measurements import OverlapTest, overlap_circuit
from qmlbench.core.ledger import Ledger
from qmlbench.models.kernels.kernel import ALL, Kernel, Rows

if TYPE_CHECKING:
    from qmlbench.circuits.template import Template


class OverlapKernel(Kernel):
    test: ClassVar[OverlapTest]

    @property
    def may_be_indefinite(self) -> bool:
        return self.shots is not None or backend_spec(self.backend).noisy

    def measure(self, X: np.ndarray) -> np.ndarray:
        with self.meter:
            template, angles, ids = self.encoded(X)
            return self.opened().overlaps(
                template, angles, test=self.test, shots=self.shots, left_ids=ids
            )

    def block(
        self, X: np.ndarray, measured: np.ndarray, rows: Rows = ALL, columns: Rows = ALL
    ) -> np.ndarray:
        return measured[rows][:, columns]

    def against(
        self, new: np.ndarray, X: np.ndarray, measured: np.ndarray | None = None, needed: Rows = ALL
    ) -> np.ndarray:
        if not len(X := X[needed]):
            return np.empty((len(new), 0))
        with self.meter:
            template, left, left_ids = self.encoded(new)
            _, right, right_ids = self.encoded(X)
            return self.opened().overlaps(
                template,
                left,
                right,
                test=self.test,
                shots=self.shots,
                left_ids=left_ids,
                right_ids=right_ids,
            )

    def bound(self, template: Template, rows: int, new_rows: int) -> tuple[Ledger, Ledger]:
        circuit = overlap_circuit(template, self.test)
        diagonal = rows if backend_spec(self.backend).noisy else 0
        training, new = (
            Ledger({batch_of(circuit, circuits, self.shots): 1} if circuits else {})
            for circuits in (rows * (rows - 1) // 2 + diagonal, rows * new_rows)
        )
        return training, new


class FidelityKernel(OverlapKernel):
    """k(x, x′) = |⟨0|U†(x′) U(x)|0⟩|²: compute, uncompute, and count the shots that are all 0.

    See `Kernel` for the arguments.
    """

    test = "fidelity"


class SwapKernel(OverlapKernel):
    """k(x, x′) = Tr ρ ρ′ = 2 p₀ − 1, by a SWAP test on 2n + 1 qubits.

    It inverts nothing and holds for mixed states. See `Kernel` for the arguments.
    """

    test = "swap"
