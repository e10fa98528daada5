"""The labels of Huang et al. 2021 (arXiv:2011.01938) that best separate two kernels."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from qmlbench.analysis.diagnostics import RBF_WIDTHS
from qmlbench.backends import open_backend
from qmlbench.circuits.encodings import EncodingField, build_encoding
from qmlbench.core.errors import InputError
from qmlbench.datasets.base import Generated, binary
from qmlbench.datasets.data import Data

MAX_ROWS = 6000  # labelling holds four square matrices and factorises one for each width


class Engineered(Generated):
    """A positive control: uniform angles, labelled to suit a fidelity kernel and no RBF kernel."""

    encoding: EncodingField = Field("zz", validate_default=True)
    """The encoding whose fidelity kernel the labels favour."""
    ridge: Annotated[float, Field(ge=1e-8)] = 1e-4
    """The classical kernel's regulariser, λ."""

    def make(self, rng: np.random.Generator, largest_train_size: int) -> Data:
        # A smaller pool than other generated sets have, since all rows are labelled together.
        pool = 4 * max(256, 1 << (largest_train_size - 1).bit_length())
        rows = self.test_rows + self.validation_rows + pool
        if rows > MAX_ROWS:
            raise InputError(
                f"it would need {rows:,} rows, and the limit is {MAX_ROWS:,}. "
                "Lower `train_sizes` (to 1,024 at most) or `test_rows`."
            )
        return self.generate(rng, rows)

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        from scipy.spatial.distance import cdist

        backend = open_backend("native")
        backend.spec.check(self.encoding.num_qubits(self.features), None)
        encoding = build_encoding(self.encoding, self.features)
        X = rng.uniform(0, 2 * np.pi, (rows, self.features))
        quantum = backend.overlaps(encoding.template, encoding.angles(X), shots=None)
        distances = cdist(X, X, "sqeuclidean") / X.var(axis=0).sum()
        g, target = min(
            (widest_gap(quantum, np.exp(-width * distances), self.ridge) for width in RBF_WIDTHS),
            key=lambda found: found[0],
        )
        note = (
            f"The labels favour the {self.encoding.kind} fidelity kernel; its geometric "
            f"difference from the nearest RBF kernel is {g:.3g} on {rows:,} rows."
        )
        data = binary(X, target > np.median(target))
        return replace(data, angles=True, control="positive", notes=[note])


def widest_gap(
    quantum: np.ndarray, classical: np.ndarray, ridge: float
) -> tuple[float, np.ndarray]:
    """g and √K_Q v, for the top eigenpair (g², v) of √K_Q B √K_Q with B = K_C (K_C + λ)⁻².

    √K_Q v is the top eigenvector of K_Q B, so Arnoldi's method finds it with no square root.
    """
    from scipy.linalg import cho_factor, cho_solve
    from scipy.sparse.linalg import LinearOperator, eigs

    factor = cho_factor(classical + ridge * np.eye(len(classical)), overwrite_a=True)

    def times(vector: np.ndarray) -> np.ndarray:
        solved = cho_solve(factor, vector, check_finite=False)
        return quantum @ (solved - ridge * cho_solve(factor, solved, check_finite=False))

    start = np.cos(np.arange(len(quantum)))
    values, vectors = eigs(LinearOperator(quantum.shape, times, dtype=float), 1, v0=start, tol=1e-9)
    target = vectors[:, 0].real
    return float(np.sqrt(values[0].real)), target * np.sign(target[np.abs(target).argmax()])
