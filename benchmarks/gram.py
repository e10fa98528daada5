"""Exact Gram matrices through `FidelityKernel`.

Each peer runs the same gates, makes all states in one batch and then calls `zherk`, BLAS's
Hermitian product. Qiskit Machine Learning's kernels are called as its users call them. At 8 qubits
the product is three quarters of our time, and the ratio moves by a third from run to run.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from scipy.linalg.blas import zherk

from benchmarks.harness import Row, against_fastest, best_time, peak_memory
from qmlbench import FidelityKernel
from qmlbench.backends import native
from qmlbench.circuits.encodings import build_encoding
from qmlbench.circuits.template import Template

SIZES = [(8, 300), (12, 300), (16, 100)]
TARGETS = {
    "zz": (5, 15, 10),
    "iqp": (5, 15, 10),
    "reuploading": (5, 5, 5),
    "heisenberg": (5, 5, 5),
    "random": (5, 5, 5),
}

States = Callable[[np.ndarray], np.ndarray]  # (rows, slots) -> (rows, 2**n)


def measure() -> Iterator[Row]:
    for name, targets in TARGETS.items():
        for (qubits, rows), target in zip(SIZES, targets, strict=True):
            yield exact_gram(name, qubits, rows, target)
    yield from _qiskit_machine_learning()
    yield _against_the_bare_product()
    for qubits, rows in [(20, 300), (10, 10_000)]:
        code = f"""
import numpy as np
from qmlbench import FidelityKernel
FidelityKernel("zz")(np.random.default_rng(0).random(({rows}, {qubits})))
"""
        work = f"Peak memory, `zz`, {qubits} qubits, {rows:,} rows"
        yield Row(work, peak_memory(code), target=4, unit="GiB")


def exact_gram(name: str, qubits: int, rows: int, target: float) -> Row:
    X = _rows(rows, qubits - (name == "heisenberg"))
    source = _random_circuit(qubits) if name == "random" else name
    encoding, kernel = build_encoding(source, X.shape[1]), FidelityKernel(source)
    ours, expected = best_time(partial(kernel, X), repeats=2000, budget=1), kernel(X)
    times = {}
    for peer, build in {"Qulacs": _qulacs, "Aer": _aer, "PennyLane + JAX": _jax}.items():
        states = build(encoding.template)

        def work(rows: np.ndarray, states: States = states) -> np.ndarray:
            return _squared_product(states(encoding.angles(rows)))

        # A few rows check and warm a slow peer, but JAX compiles for one number of rows.
        few = slice(None if build is _jax else 8)
        np.testing.assert_allclose(work(X[few]), expected[few, few], atol=1e-10)
        times[peer] = best_time(partial(work, X), repeats=2000, budget=1, warm=False)
    return against_fastest(f"`{name}`, {qubits} qubits, {rows} rows", ours, times, target)


def _rows(rows: int, features: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(0, np.pi, (rows, features))


def _random_circuit(qubits: int, layers: int = 6) -> QuantumCircuit:
    """Layers of a rotation about a random axis on each qubit, then CNOTs on random pairs."""
    rng, circuit, x = np.random.default_rng(0), QuantumCircuit(qubits), ParameterVector("x", qubits)
    for _ in range(layers):
        for qubit, feature in enumerate(rng.permutation(qubits)):
            getattr(circuit, rng.choice(["rx", "ry", "rz"]))(rng.normal() * x[feature], qubit)
        for control, target in rng.permutation(qubits).reshape(-1, 2).tolist():
            circuit.cx(control, target)
    return circuit


def _squared_product(states: np.ndarray) -> np.ndarray:
    upper = zherk(1.0, states.T, trans=2)
    upper = upper.real**2 + upper.imag**2
    return upper + np.triu(upper, 1).T


def _qulacs(template: Template) -> States:
    from qulacs import ParametricQuantumCircuit, QuantumState

    circuit, state = (
        ParametricQuantumCircuit(template.num_qubits),
        QuantumState(template.num_qubits),
    )
    for name, qubits, slot, angle, _ in template.gates:
        if name in ("h", "cx"):
            (circuit.add_H_gate if name == "h" else circuit.add_CNOT_gate)(*qubits)
        elif len(qubits) == 2:
            circuit.add_parametric_multi_Pauli_rotation_gate(qubits, ["ixyz".index(name[1])] * 2, 0)
        else:
            prefix = "add_parametric_" if slot >= 0 else "add_"
            getattr(circuit, f"{prefix}{name.upper()}_gate")(*qubits, -angle)

    def states(angles: np.ndarray) -> np.ndarray:
        found = np.empty((len(angles), 2**template.num_qubits), complex)
        for row, values in enumerate((-angles).tolist()):  # Qulacs turns the other way
            for slot, value in enumerate(values):
                circuit.set_parameter(slot, value)
            state.set_zero_state()
            circuit.update_quantum_state(state)
            found[row] = state.get_vector()
        return found

    return states


def _aer(template: Template) -> States:
    from qiskit_aer import AerSimulator

    circuit = template.to_qiskit()
    circuit.save_statevector()
    simulator = AerSimulator(
        method="statevector", max_parallel_experiments=0, runtime_parameter_bind_enable=True
    )

    def states(angles: np.ndarray) -> np.ndarray:
        binds = dict(zip(circuit.parameters, angles.T.tolist(), strict=True))
        result = simulator.run(circuit, parameter_binds=[binds], shots=1).result()
        return np.array([each.data.statevector.data for each in result.results])

    return states


def _jax(template: Template) -> States:
    import jax
    import pennylane as qml

    jax.config.update("jax_enable_x64", True)
    gates = {"h": qml.Hadamard, "cx": qml.CNOT, "rx": qml.RX, "ry": qml.RY, "rz": qml.RZ}
    gates |= {"rxx": qml.IsingXX, "ryy": qml.IsingYY, "rzz": qml.IsingZZ}

    @qml.qnode(qml.device("default.qubit", wires=template.num_qubits), interface="jax")
    def state(row: jax.Array) -> object:
        for name, qubits, slot, angle, _ in template.gates:
            gates[name](*[row[slot] if slot >= 0 else angle] * (name[0] == "r"), wires=qubits)
        return qml.state()

    compiled = jax.jit(jax.vmap(state))
    return lambda angles: np.asarray(compiled(angles))


def _qiskit_machine_learning() -> Iterator[Row]:
    from qiskit.circuit.library import zz_feature_map
    from qiskit_machine_learning.kernels import FidelityQuantumKernel, FidelityStatevectorKernel

    for kind, qubits, rows in [
        (FidelityQuantumKernel, 8, 20),
        (FidelityStatevectorKernel, 8, 300),
        (FidelityStatevectorKernel, 12, 300),
    ]:
        X, circuit = _rows(rows, qubits), zz_feature_map(qubits)
        ours, theirs = FidelityKernel(circuit), kind(feature_map=circuit, enforce_psd=False)
        np.testing.assert_allclose(theirs.evaluate(X), ours(X), atol=1e-9)
        seconds = best_time(partial(theirs.evaluate, X), warm=False)
        work = f"Qiskit's `zz_feature_map`, {qubits} qubits, {rows} rows"
        yield Row(work, best_time(partial(ours, X)), kind.__name__, seconds)


def _against_the_bare_product(qubits: int = 10, rows: int = 2000) -> Row:
    X, encoding, kernel = _rows(rows, qubits), build_encoding("zz", qubits), FidelityKernel("zz")
    states = native.states(encoding.template, encoding.angles(X))
    np.testing.assert_allclose(kernel(X), _squared_product(states), atol=1e-10)
    ours = best_time(partial(kernel, X))
    bare = best_time(partial(zherk, 1.0, states.T, trans=2))
    work, note = f"`zz`, {qubits} qubits, {rows:,} rows", "at most 1.3x the product's time"
    return Row(work, ours, "`zherk` alone", bare, 1 / 1.3, note=note)
