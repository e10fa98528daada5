"""Born machines: an exact training step on MMD², and its memory.

Our figure is a whole step through `fit`, with Adam's update. The peer's is its compiled loss and
gradient alone, with the kernel applied in the faster of two ways: as a matrix, or bit by bit.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import combinations
from typing import Any

import numpy as np

from benchmarks.harness import Row, against_fastest, best_time, peak_memory

LAYERS = {"layered": 5, "ising": 1}


def measure() -> Iterator[Row]:
    for ansatz in LAYERS:
        for qubits, steps in [(8, 500), (12, 100)]:
            yield _training_step(ansatz, qubits, steps)
    fit = "from benchmarks.born import fit_ours; fit_ours('layered', 20, steps=3).sample(1000)"
    yield Row("Peak memory of a fit, 20 qubits", peak_memory(fit), target=4, unit="GiB")


def samples(qubits: int) -> np.ndarray:
    return np.random.default_rng(qubits).integers(2, size=(200, qubits))


def fit_ours(ansatz: str, qubits: int, steps: int) -> Any:
    from qmlbench import BornMachine

    machine = BornMachine(ansatz=ansatz, layers=LAYERS[ansatz], steps=steps, window=None)
    return machine.fit(samples(qubits))


def _training_step(ansatz: str, qubits: int, steps: int) -> Row:
    from qmlbench.models.base import Run
    from qmlbench.models.generative.born import Born

    model, bits = Born(ansatz=ansatz, layers=LAYERS[ansatz]), samples(qubits)
    template, times = model.template(qubits), {}
    weights = np.random.default_rng(0).normal(0, 0.3, len(template.parameters))
    objective = model.objective(Run("generative", qubits, 0, len(bits), None, 0), template, bits)
    slopes = objective(template.angles([weights])[0], np.arange(len(bits)), 0)[1]()
    expected = template.pullback([weights], slopes[None])[0]
    for name, dense in [("PennyLane + JAX", False), ("PennyLane + JAX, kernel matrix", True)]:
        step = partial(_jax(ansatz, bits, dense=dense), weights)
        np.testing.assert_allclose(step(), expected, atol=1e-10)
        times[name] = best_time(step, repeats=500, warm=False)
    ours = best_time(partial(fit_ours, ansatz, qubits, steps), repeats=500) / steps
    work = f"Training step, `{ansatz}`, {qubits} qubits, {len(weights)} weights"
    return against_fastest(work, ours, times, 10)


def _jax(ansatz: str, bits: np.ndarray, *, dense: bool) -> Callable[[np.ndarray], np.ndarray]:
    import jax
    import jax.numpy as jnp
    import pennylane as qml

    jax.config.update("jax_enable_x64", True)
    n = bits.shape[1]
    target = np.bincount(bits @ 2 ** np.arange(n)[::-1], minlength=2**n) / len(bits)
    factors = [np.exp(-(1 - np.eye(2)) / (2 * width)) for width in (0.25, n / 4)]
    matrix = jnp.array(sum(reduce(np.kron, [f] * n) for f in factors) / 2) if dense else None

    @qml.qnode(qml.device("default.qubit", wires=n), interface="jax")
    def probabilities(weights: Any) -> Any:
        (_layered if ansatz == "layered" else _ising)(qml, weights, n)
        return qml.probs()

    def bit_by_bit(factor: np.ndarray, values: Any) -> Any:
        for _ in range(n):
            values = (factor @ values.reshape(2, -1)).T
        return values.ravel()

    def loss(weights: Any, matrix: Any) -> Any:
        gap = probabilities(weights) - target
        return gap @ (matrix @ gap if dense else sum(bit_by_bit(f, gap) for f in factors) / 2)

    step = jax.jit(jax.value_and_grad(loss))
    return lambda weights: np.asarray(step(weights, matrix)[1])


def _layered(qml: Any, weights: Any, n: int) -> None:
    for qubit in range(n):
        qml.RY(weights[qubit], qubit)
    for first, second in weights[n:].reshape(-1, 2, n):
        for qubit in range(n - 1):
            qml.CNOT([qubit, qubit + 1])
        for qubit in range(n):
            qml.Rot(first[qubit], second[qubit], 0.0, qubit)


def _ising(qml: Any, weights: Any, n: int) -> None:
    for qubit in range(n):
        qml.Hadamard(qubit)
    for index, pair in enumerate(combinations(range(n), 2)):
        qml.IsingZZ(-2 * weights[index], pair)
    for qubit in range(n):
        qml.Rot(-2 * weights[qubit - 2 * n], weights[qubit - n] - np.pi / 2, 0.0, qubit)
