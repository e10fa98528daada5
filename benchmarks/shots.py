"""Kernels with finite shots, against Aer running a circuit for each pair."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.direct import check_shots, features, per_pair_aer, problem
from benchmarks.harness import Row, best_time
from qmlbench import FidelityKernel

ROWS, QUBITS, SHOTS = 100, 6, 1024


def measure() -> Iterator[Row]:
    template, angles = problem("zz", QUBITS, ROWS)
    X, upper = features(QUBITS, ROWS), np.triu_indices(ROWS, 1)
    exact = FidelityKernel("zz")(X)[upper]
    peer = per_pair_aer(template, angles, SHOTS, diagonal=False, method="statevector")
    check_shots(peer(), exact, SHOTS)
    peer_time = best_time(peer, repeats=3, budget=10, warm=False)
    for backend, target in [("native", 500), ("aer", 50), ("braket_local", None)]:
        ours = partial(FidelityKernel("zz", backend=backend, shots=SHOTS), X)
        check_shots(ours()[upper], exact, SHOTS)
        work = f"{SHOTS:,}-shot Gram on `{backend}`, ZZ map, {QUBITS} qubits, {ROWS} rows"
        yield Row(work, best_time(ours, repeats=50), "per-pair batched Aer", peer_time, target)
