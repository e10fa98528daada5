"""Noisy kernels, against Aer's density-matrix method running a circuit for each pair."""

from collections.abc import Iterator
from functools import partial
from time import perf_counter

import numpy as np
from qiskit_aer.noise import NoiseModel, ReadoutError, depolarizing_error

from benchmarks.direct import check_shots, features, per_pair_aer, problem
from benchmarks.harness import Row, best_time, peak_memory
from qmlbench import FidelityKernel

ROWS, QUBITS, SHOTS = 100, 6, 1024
NOISE = {"one_qubit": 0.001, "two_qubit": 0.01, "readout": 0.02}
BACKEND = {"kind": "native", "noise": NOISE}


def aer_noise() -> NoiseModel:
    model, flip = NoiseModel(), NOISE["readout"]
    model.add_all_qubit_quantum_error(depolarizing_error(NOISE["one_qubit"], 1), ["h", "rz"])
    model.add_all_qubit_quantum_error(depolarizing_error(NOISE["two_qubit"], 2), ["cx"])
    model.add_all_qubit_readout_error(ReadoutError([[1 - flip, flip], [flip, 1 - flip]]))
    return model


def measure() -> Iterator[Row]:
    template, angles = problem("zz", QUBITS, ROWS)
    X, upper = features(QUBITS, ROWS), np.triu_indices(ROWS)
    exact = FidelityKernel("zz", backend=BACKEND)(X)[upper]
    options = {"method": "density_matrix", "noise_model": aer_noise()}
    peer = per_pair_aer(template, angles, SHOTS, diagonal=True, **options)
    started = perf_counter()
    sampled = peer()  # once: it takes about a minute
    peer_time = perf_counter() - started
    check_shots(sampled, exact, SHOTS)
    ours = partial(FidelityKernel("zz", backend=BACKEND, shots=SHOTS), X)
    check_shots(ours()[upper], exact, SHOTS)
    work = f"Noisy {SHOTS:,}-shot Gram on `native`, ZZ map, {QUBITS} qubits, {ROWS} rows"
    yield Row(work, best_time(ours), "per-pair batched Aer (density matrix)", peer_time, 200)

    started = perf_counter()
    peak = peak_memory(
        "import numpy, qmlbench\n"
        "X = numpy.random.default_rng(0).uniform(-1, 1, (200, 10))\n"
        f"qmlbench.FidelityKernel('zz', backend={BACKEND}, shots={SHOTS})(X)"
    )
    note = f"in {perf_counter() - started:.0f} s"
    yield Row("Noisy Gram, ZZ map, 10 qubits, 200 rows", peak, target=4, unit="GiB", note=note)
