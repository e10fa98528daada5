"""Training speed: RY(x), five entangling layers, ⟨Z₀⟩ and the squared loss on batches of 32.

Our figure is a whole step through `fit`, with the batch and Adam's update. A peer's is its loss
and gradient alone. At 4 qubits about half of our step is the Python around the simulator, which
every backend, loss and optimiser shares.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, against_fastest, best_time, peak_memory

LAYERS, BATCH, SHOTS = 5, 32, 1024
PUBLISHED_STUDY = Path(__file__).parent.parent / "config" / "bowles.yaml"

Gradient = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]  # (weights, X, y)


def measure() -> Iterator[Row]:
    for qubits, steps, target in [(4, 2000, 10), (8, 300, 15), (12, 20, 15)]:
        yield _training_step(qubits, steps, target)
    yield _new_process()
    yield _shift_step()
    yield _grid_search("iqp_kernel", fits=60, target=10)
    yield _grid_search("data_reuploading", fits=180, target=60)
    fit = "from benchmarks.variational import fit_ours; fit_ours(16, steps=3)"
    yield Row("Peak memory of a fit, 16 qubits", peak_memory(fit), target=2, unit="GiB")


def problem(qubits: int, rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(qubits)
    X = rng.uniform(-np.pi / 2, np.pi / 2, (rows, qubits))
    return rng.uniform(0, 2 * np.pi, (LAYERS, qubits, 3)), X, np.sign(X.sum(axis=1))


def fit_ours(qubits: int, rows: int = 240, **settings: Any) -> Any:
    from qmlbench import VariationalClassifier

    weights, X, y = problem(qubits, rows)
    model = {"ansatz": "entangling", "layers": LAYERS, "loss": "squared", "window": None}
    return VariationalClassifier(**model, initial_weights=weights, **settings).fit(X, y)


def fit_jax(qubits: int, steps: int) -> np.ndarray:
    weights, X, y = problem(qubits, 240)
    gradient, rng, mean, square = _jax(qubits), np.random.default_rng(0), 0.0, 0.0
    for step in range(1, steps + 1):
        rows = rng.choice(len(X), BATCH, replace=False)
        slopes = gradient(weights, X[rows], y[rows])
        mean, square = 0.9 * mean + 0.1 * slopes, 0.999 * square + 0.001 * slopes**2
        weights -= 0.05 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return weights


def _our_gradient(qubits: int, shots: int | None = None) -> np.ndarray:
    from qmlbench.backends import open_backend
    from qmlbench.models.variational.fitting import mean_loss

    weights, X, y = problem(qubits, BATCH)
    objective = mean_loss(_network(qubits), X, y[:, None], open_backend("native"), shots)
    return objective(weights.ravel(), np.arange(BATCH), 0)[1]()


def _network(qubits: int) -> Any:
    from qmlbench.models.base import Run
    from qmlbench.models.variational.general import Variational

    model = Variational(ansatz="entangling", layers=LAYERS, loss="squared")
    return model.network(Run("classification", qubits, 2, BATCH, None, 0))


def _training_step(qubits: int, steps: int, target: float) -> Row:
    peers = {"PennyLane + JAX": _jax, "Lightning adjoint": _lightning, "Qulacs backprop": _qulacs}
    expected, times = _our_gradient(qubits), {}
    for name, build in peers.items():
        step = partial(build(qubits), *problem(qubits, BATCH))
        np.testing.assert_allclose(step().ravel(), expected, atol=1e-10)
        with threadpool_limits(1):  # OpenMP threads slow small states down
            alone = best_time(step, repeats=200, budget=1, warm=False)
        times[name] = min(alone, best_time(step, repeats=200, budget=1, warm=False))
    ours = best_time(partial(fit_ours, qubits, steps=steps)) / steps
    return against_fastest(f"Training step, {qubits} qubits", ours, times, target)


def _new_process() -> Row:
    def seconds(code: str) -> float:
        start = partial(subprocess.run, [sys.executable, "-c", code], check=True)
        return best_time(start, repeats=3, budget=10, warm=False)

    ours, theirs = (
        seconds(f"from benchmarks.variational import {fit}; {fit}(8, steps=200)")
        for fit in ("fit_ours", "fit_jax")
    )
    imports = seconds("import sklearn.base, qiskit, numba")
    note = f"Importing scikit-learn, Qiskit and Numba takes {imports:.2f} s; Numba's cache is warm"
    return Row(
        "200-step fit in a new process, 8 qubits", ours, "PennyLane + JAX", theirs, 10, note=note
    )


def _shift_step(qubits: int = 6, steps: int = 5) -> Row:
    step = partial(_aer(qubits), *problem(qubits, BATCH))
    exact, tolerance = _our_gradient(qubits), 2.5 / np.sqrt(SHOTS * BATCH) * 4
    for sampled in (step(), _our_gradient(qubits, SHOTS)):
        np.testing.assert_allclose(sampled, exact, atol=tolerance)
    ours = best_time(partial(fit_ours, qubits, steps=steps, shots=SHOTS)) / steps
    work = f"Parameter-shift step, {qubits} qubits, {SHOTS:,} shots"
    note = f"{BATCH * (2 * len(exact) + 1):,} circuits"
    return Row(work, ours, "batched Aer", best_time(step, repeats=2, warm=False), 50, note=note)


def _grid_search(model: str, fits: int, target: float) -> Row:
    import yaml

    study = yaml.safe_load(PUBLISHED_STUDY.read_text())
    study["datasets"] = {"data": study["datasets"]["linearly_separable"] | {"features": 6}}
    study["models"] = {model: study["models"][model]}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "grid.yaml").write_text(yaml.safe_dump(study))
        command = [sys.executable, "-m", "qmlbench", "run", "grid.yaml", "fit", "--cores", "2"]
        run = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
        seconds = best_time(run, repeats=1, warm=False)
    work = f"Published grid of `{model}`, {fits} fits, 6 features"
    return Row(work, seconds, target=target, note="`qmlbench run` up to `fit`, start-up included")


def _ring(qubits: int, layer: int) -> list[tuple[int, int]]:
    return [(q, (q + 1 + layer % (qubits - 1)) % qubits) for q in range(qubits)]


def _jax(qubits: int) -> Gradient:
    import jax
    import pennylane as qml

    jax.config.update("jax_enable_x64", True)

    @qml.qnode(qml.device("default.qubit", wires=qubits), interface="jax")
    def score(weights: Any, x: Any) -> Any:
        qml.AngleEmbedding(x, range(qubits), rotation="Y")
        qml.StronglyEntanglingLayers(weights, range(qubits))
        return qml.expval(qml.Z(0))

    def loss(weights: Any, X: Any, y: Any) -> Any:
        return ((jax.vmap(score, (None, 0))(weights, X) - y) ** 2).mean()

    step = jax.jit(jax.value_and_grad(loss))
    return lambda *batch: np.asarray(step(*batch)[1])


def _lightning(qubits: int) -> Gradient:
    """Straight on the device, without a QNode's overhead."""
    import pennylane as qml

    device = qml.device("lightning.qubit", wires=qubits)

    def gradient(weights: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        gates = []
        for layer, angles in enumerate(weights):
            for qubit, (a, b, c) in enumerate(angles):
                gates += [qml.RZ(a, qubit), qml.RY(b, qubit), qml.RZ(c, qubit)]
            gates += [qml.CNOT(pair) for pair in _ring(qubits, layer)]
        trained = list(range(qubits, qubits + weights.size))
        tapes = [
            qml.tape.QuantumScript(
                [*map(qml.RY, x, range(qubits)), *gates],
                [qml.expval(qml.Z(0))],
                trainable_params=trained,
            )
            for x in X
        ]
        scores, slopes = device.execute_and_compute_derivatives(tapes)
        return 2 * (np.array(scores) - y) @ np.array(slopes) / len(y)

    return gradient


def _qulacs(qubits: int) -> Gradient:
    """Its rotations turn the other way, hence the signs."""
    # It ignores other thread limits, and its threads cost more than they give at these widths.
    os.environ["QULACS_NUM_THREADS"] = "1"
    from qulacs import Observable, ParametricQuantumCircuit, QuantumState

    circuit, state, z = ParametricQuantumCircuit(qubits), QuantumState(qubits), Observable(qubits)
    z.add_operator(1.0, "Z 0")
    for qubit in range(qubits):
        circuit.add_parametric_RY_gate(qubit, 0)
    for layer in range(LAYERS):
        for qubit in range(qubits):
            circuit.add_parametric_RZ_gate(qubit, 0)
            circuit.add_parametric_RY_gate(qubit, 0)
            circuit.add_parametric_RZ_gate(qubit, 0)
        for pair in _ring(qubits, layer):
            circuit.add_CNOT_gate(*pair)

    def gradient(weights: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        for index, weight in enumerate((-weights).ravel().tolist(), qubits):
            circuit.set_parameter(index, weight)
        scores, slopes = [], []
        for x in (-X).tolist():
            for index, angle in enumerate(x):
                circuit.set_parameter(index, angle)
            state.set_zero_state()
            circuit.update_quantum_state(state)
            scores.append(z.get_expectation_value(state))
            slopes.append(circuit.backprop(z))
        return -2 * (np.array(scores) - y) @ np.array(slopes)[:, qubits:] / len(y)

    return gradient


def _aer(qubits: int) -> Gradient:
    """Every shifted circuit of the step in one job, bound inside Aer."""
    from qiskit import ClassicalRegister
    from qiskit_aer import AerSimulator

    circuit = _network(qubits).template.to_qiskit()
    circuit.add_register(ClassicalRegister(1))
    circuit.measure(0, 0)
    simulator = AerSimulator(
        method="statevector", max_parallel_experiments=0, runtime_parameter_bind_enable=True
    )

    def gradient(weights: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        steps = np.pi / 2 * np.eye(weights.size)
        shifted = weights.ravel() + np.vstack([np.zeros(weights.size), steps, -steps])
        angles = np.hstack([np.repeat(X, len(shifted), axis=0), np.tile(shifted, (len(X), 1))])
        binds = dict(zip(circuit.parameters, angles.T.tolist(), strict=True))
        results = (
            simulator.run(circuit, shots=SHOTS, parameter_binds=[binds], seed_simulator=0)
            .result()
            .results
        )
        ones = np.array([result.data.counts.get("0x1", 0) for result in results])
        scores, above, below = np.split(
            (1 - 2 * ones / SHOTS).reshape(len(X), -1), [1, 1 + weights.size], axis=1
        )
        return (scores[:, 0] - y) @ (above - below) / len(y)

    return gradient
