"""A fitted kernel beside its exact, noiseless self, as rows for the report's tables."""

from dataclasses import replace

import numpy as np

from qmlbench.analysis.diagnostics import as_records, kernel_diagnostics
from qmlbench.circuits.encodings import build_encoding
from qmlbench.core.ledger import unmetered
from qmlbench.models.base import MOST_SIMULATED_QUBITS, Records
from qmlbench.models.kernels.fitted import FittedKernel

DIAGNOSED_ROWS = 2000
COMPARED_ROWS = 100  # under simulated noise; every paid entry is listed


def kernel_records(
    fitted: FittedKernel, y: np.ndarray, *, classification: bool, diagnose: bool
) -> Records:
    """`losses` after alignment, `diagnostics` if asked, and `hardware` where there is noise."""
    kernel, backend = fitted.kernel, fitted.kernel.opened().spec
    records: Records = {"losses": fitted.trained.loss_table()} if fitted.trained else {}
    qubits = build_encoding(kernel.encoding, fitted.X.shape[1]).template.num_qubits
    if qubits > MOST_SIMULATED_QUBITS or not (diagnose or backend.paid):
        return records

    first = slice(None if backend.paid else DIAGNOSED_ROWS)
    X = fitted.X[first]
    exact = measured = kernel.block(fitted.X, fitted.measured, first, first)
    if kernel.shots is not None or backend.noisy or backend.paid:
        with unmetered():
            exact = replace(kernel, backend="native", shots=None)(X)
    if diagnose:
        found = kernel_diagnostics(
            exact,
            X,
            y[first],
            classification=classification,
            shots=kernel.shots,
            test=kernel.test,
            qubits=qubits,
        )
        records |= as_records(found)
    if backend.noisy or backend.paid:
        rows = len(X) if backend.paid else min(len(X), COMPARED_ROWS)
        with_diagonal = kernel.test and backend.noisy
        pairs = np.tril_indices(rows, 0 if with_diagonal else -1)
        columns = {"measured": measured[pairs], "simulated": exact[pairs]}
        columns["entry"] = np.arange(len(pairs[0]))
        records["hardware"] = {name: values.tolist() for name, values in columns.items()}
    return records
